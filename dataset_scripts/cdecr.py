"""The loading script of ECB+, GVC and FCC, with and without the summaries of Min et al. 2024.

`datasets` no longer runs a script by name. `cdecr data build` runs this builder and writes the folder `./cdecr`,
which `load_dataset("cdecr", "fcc_summarized")` reads. The builder also works directly:

    builder = Cdecr("fcc_summarized")        # or Cdecr("fcc_summarized", sources=["release.zip"])
    builder.download_and_prepare()
    dataset = builder.as_dataset()
"""

from cdecr_hf.corpora.builder import CorporaBuilder


class Cdecr(CorporaBuilder):
    """`ecb_plus`, `gvc` and `fcc`, each also with `_summarized`, `_elaborated` and `_paraphrased`; `fiction` and
    `newsroom`."""
