import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.models import lexical

texts = st.lists(st.lists(st.sampled_from(["flood", "Lyon", "14", "Monday", "rain"])), min_size=1, max_size=5)


@given(texts)
def test_cosines_are_the_same_for_few_entries_as_for_many(texts):
    table = lexical.bags(texts, None, by_kind=True)
    a, b = np.divmod(np.arange(len(texts) ** 2), len(texts))
    few = lexical.cosines(table, a, b)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lexical, "FEW_ENTRIES", -1)
        assert (lexical.cosines(table, a, b) == few).all()
    assert few[a == b, 0] == pytest.approx([float(bool(words)) for words in texts])
