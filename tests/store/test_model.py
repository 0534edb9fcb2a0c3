import numpy as np
import pytest

from cdecr_hf.documents import InputError
from cdecr_hf.linking.table import MentionTable
from cdecr_hf.models.locating import SHIPPED
from cdecr_hf.resolve import Resolver
from cdecr_hf.resolve.store import EventStore, planning
from tests.store.helpers import NEWS, ROUNDS, ids_of, nudged, variant


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.encoder.backbone.get_input_embeddings().weight[-1].add_(0.01),
        lambda model: model.linker.idf[:1000].mul_(2),
        lambda model: model.linker.layers[0].bias.add_(0.01),
        lambda model: setattr(model.config, "window_tokens", 200),
    ],
)
def test_another_model_is_refused_with_the_command_that_helps(add, store, resolver, change):
    add(NEWS[:1])
    with pytest.raises(InputError, match="cdecr store reencode"):
        store.add(NEWS[1:2], variant(resolver, change))


def test_other_search_keys_count_as_another_model(add, monkeypatch):
    add(NEWS[:1])
    keys = MentionTable.keys
    monkeypatch.setattr(MentionTable, "keys", lambda *args: np.roll(keys(*args), 1, axis=1))
    with pytest.raises(InputError, match="another model"):
        add(NEWS[1:2])


def test_a_moved_checkpoint_with_other_rounding_is_the_same_model(add, store, resolver, tmp_path):
    first = add(NEWS[:1])
    resolver.save_pretrained(tmp_path / "moved")
    moved = Resolver.from_pretrained(tmp_path / "moved")
    rounded = variant(moved, lambda model: [w.mul_(1 + 1e-7) for w in model.encoder.backbone.parameters()])
    assert store.add(NEWS[1:2], rounded, progress=False).grown == first.new


def test_reencoding_keeps_event_ids_and_goes_on_where_it_stopped(add, store, resolver, encoded, monkeypatch):
    first, before, other = add(ROUNDS[0]), list(store.documents()), nudged(resolver)
    monkeypatch.setattr(planning, "BATCH_DOCUMENTS", 3)
    encode = other.encode
    other.encode = lambda documents, **options: encode(documents, **options) if len(documents) == 3 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        store.reencode(other, progress=False)
    store.check_model(resolver)
    del other.encode
    assert (store.reencode(other, progress=False), store.reencode(other, progress=False)) == (1, 0)
    assert list(store.documents()) == before
    with pytest.raises(InputError, match="another model"):
        add(ROUNDS[1])
    assert store.add(ROUNDS[1], other, progress=False).grown == first.new


def shipped_as(name, resolver):
    return variant(resolver, lambda model: setattr(model.config, "name_or_path", str(SHIPPED / name)))


def test_a_store_follows_its_shipped_model_to_new_weights(store, resolver, encoded, monkeypatch, caplog):
    first = store.add(ROUNDS[0], shipped_as("fast", resolver), progress=False)
    later = shipped_as("fast", nudged(resolver))
    monkeypatch.setattr(planning, "BATCH_DOCUMENTS", 3)
    encode = later.encode
    later.encode = lambda documents, **options: encode(documents, **options) if len(documents) == 3 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        store.add(ROUNDS[1], later, progress=False)
    del later.encode
    encoded.clear()
    assert store.add(ROUNDS[1], later, progress=False).grown == first.new
    assert len(encoded) == 1 + len(ROUNDS[1])
    assert "earlier `fast`" in caplog.text


def test_a_released_store_follows_its_shipped_model_to_vectors_of_another_width(released, resolver):
    store = EventStore(released / "fast-store")
    before = ids_of(store.documents())
    store.add([NEWS[0]], shipped_as("fast", resolver), progress=False)
    assert before.items() < ids_of(store.documents()).items()


def test_a_store_never_moves_unasked_to_a_model_of_another_name(store, resolver, released):
    store.add(NEWS[:1], shipped_as("accurate", resolver), progress=False)
    fast = shipped_as("fast", nudged(resolver))
    with pytest.raises(InputError, match="--model accurate"):
        store.add(NEWS[1:2], fast, progress=False)
    with pytest.raises(InputError, match="another model"):
        EventStore(released / "store").add(NEWS[2:3], fast, progress=False)
