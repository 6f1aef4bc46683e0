"""Each "yes" of the row algebra holds of real sets of rows, and the plain cases get one.

The algebra assumes these things, so the random programs keep to them:

- No part is empty, unless it is marked `may_be_empty`.
- A random cut meets everything: it is independent of every other cut, and the parts are large. Folds count as random
  even unshuffled, since a fold's side stands for each fold in turn.
- A table that is cut holds each row once. Copies are tracked as a learning step, not as rows.
- An interval has its lower bound and lacks its upper one, and no compared value is missing.
- Every symbol in a bound is positive.
"""

from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from real_rows import SIZE, World, interval, shuffled
from row_programs import BY_INTERVAL, BY_PART, Program, steps
from soundness import seeded

from leakcheck.record.rows import Ordering, Side, contains, disjoint, overlaps, separating_cut

programs = st.lists(steps(), min_size=2, max_size=6)
RANDOM = ("split", "shuffled slice", "folds", "random parts", "sample")
DIVIDING = [kind for kind in (*BY_INTERVAL, *BY_PART) if kind not in ("flag", "unknown")]


def may_meet_in_removed_rows(first, second):
    """The shape of `test_intervals_that_meet_only_in_removed_rows_do_not_overlap`."""
    for a, b in product(first.rows.regions, second.rows.regions):
        compared = {side.cut for side in a.sides - b.sides} & {side.cut for side in b.sides - a.sides}
        if compared and any(side.cut in compared or not side.cut.is_arbitrary() for side in a.sides & b.sides):
            return True
    return False


@seeded
@given(programs)
def test_narrowed_and_joined_rows_stand_for_the_real_rows(steps):
    program = Program(steps)
    for table in program.tables:
        assert frozenset().union(*map(program.in_region, table.rows.regions)) == table.real


@seeded
@given(programs)
def test_rows_said_to_overlap_share_a_row(steps):
    for a, b in product(Program(steps).tables, repeat=2):
        if overlaps(a.rows, b.rows) and not may_meet_in_removed_rows(a, b):
            assert not a.real.isdisjoint(b.real)


@seeded
@given(programs)
def test_rows_said_to_contain_others_hold_them_all(steps):
    for outer, inner in product(Program(steps).tables, repeat=2):
        if contains(outer.rows, inner.rows):
            assert outer.real.issuperset(inner.real)


@seeded
@given(st.sampled_from(BY_INTERVAL + BY_PART).flatmap(lambda kind: st.lists(steps([kind]), min_size=2, max_size=3)))
def test_sides_said_to_be_disjoint_share_no_row(steps):
    program = Program()
    sides = [side for step in steps for side in program.sides_for(step, program.recent(0))]
    for a, b in product(sides, repeat=2):
        assert disjoint(a, b) == disjoint(b, a)
        if disjoint(a, b):
            assert program.on_side(a).isdisjoint(program.on_side(b))


@seeded
@given(programs)
def test_a_complement_is_the_rest_of_what_was_cut(steps):
    program = Program(steps)
    for side in program.sides:
        assert program.on_side(side.complement()) == program.places[side.cut].keys() - program.on_side(side)
        assert side.complement().complement() == side
        assert disjoint(side, side.complement())


@seeded
@given(programs)
def test_a_cut_with_rows_on_disjoint_sides_really_separates_them(steps):
    program = Program(steps)
    for a, b in product([table for table in program.tables if len(table.rows.regions) == 1], repeat=2):
        if any(disjoint(x, y) for x in a.rows.sides() for y in b.rows.sides()):
            cut = separating_cut(a.rows, b.rows)
            ours, theirs = ([program.on_side(s) for s in t.rows.sides() if s.cut is cut] for t in (a, b))
            assert any(x.isdisjoint(y) for x in ours for y in theirs)
            assert a.real.isdisjoint(b.real)


@seeded
@given(programs, steps(DIVIDING))
def test_the_two_parts_of_a_table_are_in_it_and_apart(earlier, step):
    program = Program(earlier)
    table = program.recent(step.table)
    one, other = program.parts(step, table)
    for part in filter(program.has_enough_rows, (one, other)):
        assert contains(table.rows, part.rows)
        assert overlaps(table.rows, part.rows)
        assert overlaps(part.rows, table.rows)
    if one.real and other.real:
        assert not overlaps(one.rows, other.rows)
        assert separating_cut(one.rows, other.rows) is not None


@seeded
@given(steps(DIVIDING), steps(RANDOM))
def test_a_random_part_overlaps_the_parts_of_any_other_cut(first, second):
    program = Program()
    table = program.recent(0)
    parts = program.parts(first._replace(variant=0), table), program.parts(second._replace(variant=1), table)
    for a, b in product(*(filter(program.has_enough_rows, each) for each in parts)):
        assert overlaps(a.rows, b.rows)
        assert not a.real.isdisjoint(b.real)


@seeded
@given(programs)
def test_a_join_contains_and_overlaps_its_parts(steps):
    program = Program(steps)
    a, b = program.recent(0), program.recent(2)
    joined = program.joined(a, b)
    for part in (a, b) if program.has_enough_rows(joined) else ():
        assert contains(joined.rows, part.rows)
        assert overlaps(joined.rows, part.rows)


@seeded
@given(*[st.lists(st.integers(0, 10), min_size=2, max_size=2, unique=True).map(sorted)] * 2, st.booleans())
def test_slices_with_comparable_bounds_get_the_exact_answer(first, second, by_length):
    world = World()
    table, length = world.load(), world.symbol(SIZE)
    cut = world.by_position("slice", sorted(table.real))
    bound = (lambda tenths: length.scaled(tenths / 10)) if by_length else (lambda tenths: tenths * SIZE // 10)
    x, y = (interval(cut, *map(bound, tenths)) for tenths in (first, second))
    a, b = world.narrowed(table, x), world.narrowed(table, y)
    assert a.real == set(range(SIZE)[first[0] * SIZE // 10 : first[1] * SIZE // 10])
    assert disjoint(x, y) == a.real.isdisjoint(b.real) != overlaps(a.rows, b.rows)
    assert contains(a.rows, b.rows) == (a.real >= b.real)
    assert (separating_cut(a.rows, b.rows) is cut) or not disjoint(x, y)


def test_a_mask_and_its_opposite_join_into_the_whole():
    world = World()
    table = world.load()
    side = Side(cut=world.by_part("mask", shuffled(table.real, 0), 2))
    assert world.joined(world.narrowed(table, side), world.narrowed(table, side.complement())) == table


def test_a_flag_finds_a_joined_table_again():
    world = World()
    a, b = world.load(), world.load()
    both, flags = world.joined(a, b), {a.rows.sources()[0]: True, b.rows.sources()[0]: False}
    side = Side(cut=world.by_part("mask", sorted(both.real), 2, membership=flags))
    assert (world.narrowed(both, side), world.narrowed(both, side.complement())) == (a, b)


def test_twins_hold_the_same_rows_and_other_sources_none_of_them():
    world = World()
    features = world.load()
    labels, other = world.load(twin=features), world.load()
    assert contains(features.rows, labels.rows) and overlaps(features.rows, labels.rows)
    assert not contains(features.rows, other.rows) and not overlaps(features.rows, other.rows)


def sliced(world, table, *bounds, sequence=None, **facts):
    """A table for each pair of bounds."""
    cut = world.by_position("slice", sequence or sorted(table.real), **facts)
    return [world.narrowed(table, interval(cut, *each)) for each in bounds]


def assert_overlap_is_real(a, b):
    assert not (overlaps(a.rows, b.rows) and a.real.isdisjoint(b.real))


def test_the_front_of_two_joined_sources_does_not_overlap_the_second():
    world = World()
    a, b = world.load(), world.load()
    [front] = sliced(world, world.joined(a, b), (None, 100))
    assert_overlap_is_real(front, b)


def test_intervals_that_meet_only_in_removed_rows_do_not_overlap():
    """`d = d[~((d.t >= 400) & (d.t < 600))]`, then `d[d.t < 600]` and `d[d.t >= 400]`."""
    world = World()
    table = world.load()
    cut = world.by_position("threshold", sorted(table.real), column="t")
    kept = world.narrowed(table, interval(cut, 400, 600).complement())
    assert_overlap_is_real(*(world.narrowed(kept, side) for side in (interval(cut, upper=600), interval(cut, 400))))


def test_the_front_of_two_joined_parts_does_not_overlap_the_second():
    """`concat([a, b])[:100]` and `b`, where `a, b = d[:500], d[500:]`."""
    world = World()
    a, b = sliced(world, world.load(), (None, 500), (500, None))
    [front] = sliced(world, world.joined(a, b), (None, 100))
    assert_overlap_is_real(front, b)


def test_slices_of_one_shuffle_are_not_independent():
    """`d = d.sample(frac=1)`, then `d[:1500][:500]` and `d[1000:1500]`."""
    world = World()
    table = world.load()
    order, ordering = shuffled(table.real, 0), Ordering(shuffled=True)
    most, late = sliced(world, table, (None, 1500), (1000, 1500), sequence=order, order=ordering, shuffled=True)
    [early] = sliced(world, most, (None, 500), sequence=order[:1500], order=ordering, shuffled=True)
    assert_overlap_is_real(early, late)


def test_twelve_tables_do_not_contain_a_join_of_thirteen():
    world = World()
    tables = [world.load() for _ in range(13)]
    outer, inner = world.joined(*tables[:12]), world.joined(*tables)
    assert not contains(outer.rows, inner.rows) or outer.real >= inner.real


def test_the_complement_of_what_is_outside_a_bound_is_what_is_inside():
    world = World()
    inside = interval(world.by_position("slice", range(SIZE)), upper=500)
    assert world.on_side(inside._replace(inside=False).complement()) == world.on_side(inside)
