"""A document whose vectors tell one model from another."""

from cdecr_hf.documents import Document, Mention, Summary

# Its vectors and search keys show the changes that no weight does: to the tokenizer's rules, the backbone's settings
# or the code that makes a key.
PROBE = Document(
    "probe",
    "A Storm flooded two cafés in Lyon on Monday. Police closed 14 roads, and the mayor spoke.",
    date="2020-01-02",
    mentions=(Mention("a", 8, 15, summary=Summary("flooded refers to the flood in Lyon.", 0, 7)), Mention("b", 52, 58)),
)
