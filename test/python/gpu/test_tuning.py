"""The search among Hopper's kernels, with times that the tests make up. Every candidate has the same bits."""

import pytest
import torch
from halfulp import _simulator
from harness import assert_identical
from matrix_products import Product
from programs import Program

TUNED = {"target": "sm_90a", "tune": "true"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HALFULP_CACHE_DIR", str(tmp_path))
    return tmp_path


def products(counts):
    return {each.name: each.total["launches"] for each in counts.kernels if each.name.startswith("contract_")}


def search(program, arguments, fastest=""):
    """The launches of a first call, which is checked too."""
    with _simulator.making_up_times({"contract": 2, "contract_sum": 0} | {fastest: 1}):
        return products(program.run(*arguments))


def forget_winners(cache):
    files = list(cache.glob("*winner*"))
    for file in files:
        file.unlink()
    return len(files)


CASES = {
    "odd tiles in pairs": (lambda: Product("?", "?", 136, "nt", "bf16 bf16 bf16", **TUNED), (264, 136)),
    "a long epilogue": (
        lambda: Program(
            "%x: ?x72xf16, %w: 72x200xf16",
            "%z: ?x200xf16 = train.matmul %x, %w",
            "%y: ?x200xf16 = train.gelu %z",
            **TUNED,
        ),
        (130,),
    ),
    "segments": (
        lambda: Program(
            "%dy: ?x136xbf16, %x: ?x104xbf16, %w: 136x104xbf16",
            "%dx: ?x104xbf16, %y: 136x104xf32 = train.linear_backward %dy, %x, %w",
            **TUNED,
        ),
        (1100,),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_every_candidate_can_win_and_has_the_references_bits(case, cache):
    make, sizes = CASES[case]
    program = make()
    arguments = list(program.make(*sizes))
    if isinstance(program, Product):
        arguments[1] = arguments[1][: sizes[1]]
    names = [name for name in search(program, arguments) if "_sum" not in name]
    assert len(names) == 12 and all(any(word in name for name in names) for word in ("turns", "pairs"))
    assert any("partials" in name for name in names) == (case == "segments")
    expected = program.reference(arguments, 1)
    (file,) = cache.glob("*winner*")
    winners = set()
    for number in range(len(names)):
        file.write_text(f"halfulp-winner-1 {number}\n")
        with _simulator.counting() as counts:
            assert_identical(make().simulator(arguments, 1), expected)
        winners |= products(counts).keys()
    assert winners >= set(names)


def test_the_fastest_wins_and_is_kept(cache):
    def make():
        return Product("?", 40, 24, "nt", "bf16 bf16 bf16", **TUNED)

    program = make()
    arguments = list(program.make(100))
    names = list(search(program, arguments))
    for fastest in names[1], names[-1]:
        assert forget_winners(cache) == 1
        program = make()
        assert search(program, arguments, fastest) == dict.fromkeys(names, 4) | {fastest: 5}
        # Without made-up times the simulator would refuse a search: at a like size, and in another program.
        assert products(program.check(103)) == products(make().run(*arguments)) == {fastest: 1}
    with pytest.raises(Exception, match="cannot time a kernel, as 'tune' asks"):
        program.check(300)


@pytest.mark.parametrize("text", ["", "halfulp-winner-1 99", "halfulp-winner-1 -1", "halfulp-winner-2 0", "\0\xff"])
def test_a_damaged_file_costs_only_a_search(text, cache):
    def make():
        return Product(8, 8, 8, **TUNED)

    arguments = list(make().make())
    first = search(make(), arguments)
    (file,) = cache.glob("*winner*")
    file.write_text(text)
    assert search(make(), arguments) == first and file.read_text().startswith("halfulp-winner-1 ")


def test_the_search_splits_no_product_of_many_tiles():
    program = Product("?", "?", "?", "nt", "bf16 bf16 bf16", **TUNED)

    def splits(rows):
        arguments = [torch.zeros(lines, 16, dtype=torch.bfloat16) for lines in (rows, 16)]
        with _simulator.making_up_times({"contract": 1}), _simulator.counting(skips_wgmma=True) as counts:
            program.simulator(arguments, 2)
        return any("partials" in name for name in products(counts))

    assert splits(16) and not splits(128 * 530)
