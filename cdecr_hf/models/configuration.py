"""What a checkpoint's `config.json` holds."""

from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from cdecr_hf.documents import InputError
from cdecr_hf.models.features import FEATURES, FIRST_FEATURES

FORMAT_VERSION = 2
# `linking/rules.py` says what each rule does with its thresholds.
LINK_RULES = ("boilerplate", "statements", "formulas")
RULES = (*LINK_RULES, "pronouns")
RULE_THRESHOLDS = {
    "boilerplate_documents": 3,
    "boilerplate_cosine": 0.1,
    "boilerplate_share": 0.3,
    "statements_cosine": 0.3,
    "formulas_cosine": 0.15,
}


class FusedEncoderConfig(PreTrainedConfig):
    """A backbone, and how much of a document and a summary it reads at once.

    Args:
        text_config: The backbone's own configuration.
        context_sentences: Sentences read on each side of a mention's own.
        window_tokens: Most tokens of the document in a window.
        summary_tokens: Most tokens of the summary in a window. With 0, summaries are never read.
        summary_prefix: Words put before a summary, such as the paper's "Elaboration: ".
        max_tokens: Most tokens of a whole input.
        view_size: Width of each of the five compact views. With None, the vector is the paper's: the pooled spans.
        key_words: How many tokens of its window a mention keeps beside the views, for the linker to match.
    """

    model_type = "cdecr-encoder"
    # Mentions without a summary are read in their sentence's tile, in one pass, and not each in a centred window.
    shares_windows: ClassVar = True
    sub_configs_defaults: ClassVar = {"text_config": SubConfigSpec(config_class=AutoConfig, model_type="bert")}

    text_config: dict | PreTrainedConfig | None = None
    context_sentences: int = 0
    window_tokens: int = 96
    summary_tokens: int = 56
    summary_prefix: str = ""
    max_tokens: int = 512
    view_size: int | None = None
    key_words: int = 0


class CrossEncoderConfig(FusedEncoderConfig):
    """The same settings, for an encoder that reads two mentions' windows in one input.

    Args:
        classifier_size: Width of a compact classifier, which learns from few pairs. With None, it is the paper's.
    """

    model_type = "cdecr-cross-encoder"
    shares_windows: ClassVar = False

    classifier_size: int | None = None


class CdecrConfig(FusedEncoderConfig):
    """The encoder's settings, the other parts that the checkpoint has, and how their scores become events.

    Args:
        linker: Whether there is a linker. It needs `view_size`.
        detector: Whether there is a mention detector.
        cross_encoder_config: The cross-encoder, if there is one.
        unsure: The linker's probabilities between which the cross-encoder is asked.
        blend: There, the weights of the linker's logit, of the cross-encoder's, and of a 1.
        features: The names of the lexical features that the linker reads, in order.
        rules: Which of the RULES may overrule the linker and the detector.
        rule_thresholds: Their thresholds, by the names in RULE_THRESHOLDS.
        neighbours: Candidates retrieved for each mention.
        passes: Most rounds of retrieval; after the first, only clusters that have met few others search.
        threshold: Two clusters merge if the mean probability of the pairs across them reaches this.
        merge_budget: Most pairs scored to check one merge.
        linkage: Which merge is tried first: the best "average", or the best single "pair" as in the paper.
        calibration: Weights that turn a linked mention's support, and a lone one's, into its confidence.
        int8: Whether a CPU runs the backbones in int8 unless told otherwise.
        int8_per_token: Whether int8 scales each token's states apart, which larger backbones need.
        multilingual: Whether it learnt from other languages than English, and so detects mentions in them.
        training: The recipe, the data and the validation scores, for the model card.
        adapter_of: The Hub backbone that the stored weights are a difference from; None for full weights.
        backbone_revision: That backbone's commit on the Hub.
        backbone_fingerprint: SHA-256 of that backbone's weights and vocabulary.
    """

    model_type = "cdecr"
    sub_configs_defaults: ClassVar = FusedEncoderConfig.sub_configs_defaults | {
        "cross_encoder_config": SubConfigSpec(config_class=CrossEncoderConfig, optional=True)
    }

    format_version: int = FORMAT_VERSION
    linker: bool = False
    detector: bool = False
    cross_encoder_config: dict | PreTrainedConfig | None = None
    unsure: tuple[float, float] | list[float] = (0.15, 0.85)
    blend: tuple | list = (0.6, 1.0, 0.0)
    features: tuple | list = tuple(FIRST_FEATURES)
    rules: tuple | list = RULES
    rule_thresholds: dict | None = None
    neighbours: int = 10
    passes: int = 1
    threshold: float = 0.5
    merge_budget: int = 16
    linkage: str = "average"
    calibration: tuple | list = ((1.0, 0.0, 0.0), (0.0, -1.0, 0.0))
    int8: bool = False
    int8_per_token: bool = False
    multilingual: bool = False
    training: dict | None = None
    adapter_of: str | None = None
    backbone_revision: str | None = None
    backbone_fingerprint: str | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise InputError(
                f"the checkpoint has format version {self.format_version}, and this cdecr-hf reads up to "
                f"{FORMAT_VERSION}: upgrade cdecr-hf"
            )
        if self.format_version == 1:  # It always left pronouns out, and did not say so.
            self.format_version, self.rules = FORMAT_VERSION, [*self.rules, "pronouns"]
        self.rule_thresholds = RULE_THRESHOLDS | (self.rule_thresholds or {})
        if self.linkage not in ("average", "pair"):
            raise InputError(f'linkage is "average" or "pair", not {self.linkage!r}')
        for kind, names, known in (
            ("rule", self.rules, RULES),
            ("rule threshold", self.rule_thresholds, RULE_THRESHOLDS),
            ("feature", self.features, FEATURES),
        ):
            if unknown := [name for name in names if name not in known]:
                raise InputError(f"there is no {kind} {unknown[0]!r}; the {kind}s are {', '.join(known)}")
        if self.linker and not self.view_size:
            raise InputError("a linker reads the compact views: set view_size")
        super().__post_init__(**kwargs)
