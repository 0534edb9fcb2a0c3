"""The networks and their inputs. Importing this registers them with the Auto classes."""

from transformers import AutoConfig, AutoModel

from cdecr_hf.models.configuration import CdecrConfig, CrossEncoderConfig, FusedEncoderConfig
from cdecr_hf.models.modeling import CdecrModel, CrossEncoder, FusedEncoder

__all__ = ["CdecrConfig", "CdecrModel", "CrossEncoder", "CrossEncoderConfig", "FusedEncoder", "FusedEncoderConfig"]

for _model in (FusedEncoder, CrossEncoder, CdecrModel):
    AutoConfig.register(_model.config_class.model_type, _model.config_class)
    AutoModel.register(_model.config_class, _model)
