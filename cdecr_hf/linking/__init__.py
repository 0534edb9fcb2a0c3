"""From a table of mentions to clusters. A plain run, the store and validation all call `link`."""

from cdecr_hf.linking.candidates import Candidates, Neighbours
from cdecr_hf.linking.links import Links, link
from cdecr_hf.linking.rules import Rules
from cdecr_hf.linking.scorers import Cascade, Pairs, Scorer
from cdecr_hf.linking.table import MentionTable

__all__ = ["Candidates", "Cascade", "Links", "MentionTable", "Neighbours", "Pairs", "Rules", "Scorer", "link"]
