import numpy as np
import pandas
import polars
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from throng import ThrongError


def test_arrays_have_what_json_has(make):
    world = make("battle", 5000)
    world.step(3)
    world.despawn(entities=world.ids()[::7])
    fields = ["Transform.position", "Transform.rotation", "Unit.hp", "Unit.team", "Unit.hp * 2"]
    selector = {"where": "Transform.position.0 < 0", "with_": "Unit"}
    plain = world.call("entities.read", fields=fields, limit=5000, **selector)
    ids = world.ids(**selector)
    assert ids.tolist() == plain["entities"] and len(ids) > 1000
    order = np.random.default_rng(1).permutation(len(ids))
    for field in fields:
        array = world.read(field, **selector)
        assert_array_equal(array, np.array(plain["fields"][field], array.dtype))
        assert_array_equal(world.read(field, entities=ids[order]), array[order])
    assert world.read("Transform.position", entities=[]).shape == (0, 3)
    assert world.read("Transform.position").dtype == np.float32


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda it: np.repeat(it, 2, axis=0)[::2],
    "reversed": lambda it: it[::-1].copy()[::-1],
    "unaligned": lambda it: np.frombuffer(b"." + it.tobytes(), it.dtype, offset=1).reshape(-1, 3),
    "lists": np.ndarray.tolist,
}


def test_any_dtype_and_layout_is_read_rightly(make):
    world, random = make("swarm", 100), np.random.default_rng(2)
    for dtype in ["f2", "f4", ">f4", "f8", "g", "i1", ">i2", "u1", "u4", "i8", "u8"]:
        for layout in LAYOUTS.values():
            values = random.integers(0, 100, (100, 3))
            world.write("Transform.position", layout(values.astype(dtype)))
            assert_array_equal(world.read("Transform.position"), values)


def test_a_write_that_is_refused_changes_nothing(make):
    world = make("swarm", 3000)
    ids, before = world.ids(), world.hash()
    ones = np.ones((3000, 3))

    def ending_in(value):
        return np.vstack([ones[1:], [0, 0, value]])

    for values, entities, code in [
        (ending_in(np.nan), ids, "invalid"),
        (ending_in(1e39), ids, "invalid"),
        (ones[1:], ids, "invalid"),
        (ones[:, :2], ids, "invalid"),
        (ones.T, ids, "invalid"),
        (ones * 1j, ids, "invalid"),
        (ones.astype(str), ids, "invalid"),
        (np.ma.masked_equal(ending_in(2), 2), ids, "invalid"),
        ([[1, 2, 3], [1]], ids[:2], "invalid"),
        (ones, ids.astype(float), "invalid"),
        (ones, ids > 0, "invalid"),
        (ones, -ids, "invalid"),
        (ones, ids + 1, "not_found"),
    ]:
        with pytest.raises(ThrongError) as refusal:
            world.write("Transform.position", values, entities=entities)
        assert refusal.value.code == code
        assert world.hash() == before
    with pytest.raises(ThrongError, match="radius"):
        world.write("Sphere.radius", -ones[:, 0])


def test_every_kind_of_field_is_spawned_read_and_written(make):
    world = make("people.kj")
    columns = {
        "Person.age": [3, -4, 5],
        "Person.wealth": [0.5, 1.5, 2.5],
        "Person.job": ["Smith", "Idle", "Baker"],
        "Person.name": ["Åsa", "", "=1"],
        "Person.is_ill": [True, False, True],
    }
    ids = world.spawn(columns, components={"Tag": "new"})
    world.write("Person.friend", [ids[2], -1, ids[0]], entities=ids)
    assert world.read("Person.friend").tolist() == [ids[2], -1, ids[0]]
    assert world.call("entity.get", entity=ids[1])["Person"]["friend"] is None
    for field, values in columns.items():
        assert world.read(field, where="Tag == new").tolist() == values
        world.write(field, values[::-1])
        assert world.read(field).tolist() == values[::-1]
    for field, values in [("Person.age", [1, 2.5, 3]), ("Person.job", ["Idle", "King", "Idle"])]:
        with pytest.raises(ThrongError, match=field):
            world.write(field, values)
    with pytest.raises(ThrongError, match="strings"):
        world.write("Person.name", ["a", np.nan, 3])
    assert world.read("Person.age", entities=world.spawn(pandas.DataFrame(columns)))[1] == -4
    with pytest.raises(ThrongError, match="several fields"):
        world.read("Person")


def test_what_an_entity_lacks_is_masked_or_null(make):
    world = make("people.kj")
    ids = np.concatenate(
        [
            world.spawn({"Transform.position": [[1, 2, 3]], "Person.job": ["Smith"]}),
            world.spawn({"Mark.level": [7]}),
        ]
    )
    assert world.read("Transform.position", entities=ids).tolist() == [[1, 2, 3], [None] * 3]
    assert world.read("Person.job", entities=ids).tolist() == ["Smith", None]
    table = world.table("Transform.position", "Person.job", "Mark", entities=ids)
    assert polars.DataFrame(table).rows() == [
        (ids[0], 1, 2, 3, "Smith", None),
        (ids[1], None, None, None, None, 7),
    ]
    assert list(table.to_pandas())[:2] == ["entity", "Transform.position.0"]


def test_rays_neighbours_and_contacts_agree_with_all_against_all(make):
    world, random = make("empty"), np.random.default_rng(3)
    points = random.uniform(-6, 6, (300, 3)).astype(np.float32)
    shared = {"Sphere": {"radius": 0.5}, "Collider": {}, "Motion": {}}
    ids = world.spawn({"Transform.position": points}, components=shared)
    offsets = points[None] - points[:, None]
    distances = np.linalg.norm(offsets, axis=2) + np.diag([np.inf] * 300)

    found = world.neighbours(4, entities=ids, radius=2)
    nearest = np.sort(distances)[:, :4]
    assert_allclose(found.distances, np.where(nearest <= 2, nearest, np.inf), rtol=1e-5)
    assert_array_equal(found.entities, np.where(nearest <= 2, ids[distances.argsort()[:, :4]], -1))

    origins = random.uniform(-6, 6, (200, 3)) * [0, 1, 1] - [20, 0, 0]
    hits = world.raycasts(origins, np.tile([1, 0, 0], (200, 1)))
    to_centres = points[None] - origins[:, None]
    depths = 0.25 - (to_centres[..., 1:] ** 2).sum(axis=2)
    reach = np.where(depths > 0, to_centres[..., 0] - np.sqrt(abs(depths)), np.inf)
    assert_allclose(hits.distances, reach.min(axis=1), atol=1e-2)
    assert_array_equal(hits.entities, np.where(reach.min(1) < np.inf, ids[reach.argmin(1)], -1))

    world.step()
    contacts = world.contacts()
    touching = {(ids[a], ids[b]) for a, b in np.argwhere(distances < 1) if a < b}
    # Being pushed apart brings a few more together.
    assert {tuple(sorted(it)) for it in zip(contacts.a, contacts.b, strict=True)} >= touching
    for nth, plain in enumerate(world.call("contacts.list", limit=1000)["contacts"]):
        for name, column in contacts._asdict().items():
            assert_allclose(column[nth], plain[name], rtol=1e-6)


def test_resources_are_a_mapping_and_a_notebook_gets_a_picture(make):
    world = make("people.kj")
    world.resources["Town.rate"] = np.float32(0.25)
    world.step(4)
    assert (world.tick, world.resources["Town"]) == (4, {"days": 4, "rate": 0.25})
    assert "Town" in list(world.resources) and "Village" not in world.resources
    assert world._repr_png_().startswith(b"\x89PNG")
