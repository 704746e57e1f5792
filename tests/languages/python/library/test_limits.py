"""What must stay unknown: huge results, outside effects, and results that vary between runs."""

import os
import sys

import pytest

from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.signals import Exhausted, Unsure
from covanalyze.symbolic.values import Unmodelled
from support.python_library import evaluate, machine


def result(source):
    m = machine("concrete")
    (ending,) = evaluate(m, source, {})
    m.state = ending.state
    return ending.value.type.name if ending.raised else snapshot(m, ending.value.items.slots[0])


@pytest.mark.parametrize(
    "source",
    [
        "9 ** 9 ** 9",
        "pow(9, 9 ** 9)",
        "pow(3, 7 ** 7000, 11 ** 5000)",
        "1 << 10 ** 12",
        "'a' * 10 ** 12",
        "[0] * 10 ** 12",
        "(0,) * 10 ** 12",
        "bytes(10 ** 12)",
        "bytearray(b'a') * 10 ** 12",
        "collections.deque([1], 10 ** 12) * 10 ** 12",
        "'a'.center(10 ** 12)",
        "'1'.zfill(10 ** 12)",
        "'\\t'.expandtabs(10 ** 9)",
        "('a' * 90000).replace('a', 'b' * 90000)",
        "('a' * 90000).join(['b'] * 90000)",
        "format(1, '1000000000000')",
        "f'{1:1000000000000,}'",
        "'{:{}}'.format(1, 10 ** 12)",
        "'%1000000000000d' % 1",
        "'%*d' % (10 ** 12, 1)",
        "'%.1000000000f' % 1",
        "(1).to_bytes(10 ** 12, 'big')",
        "round(5, -10 ** 9)",
        "list(range(10 ** 12))",
        "sum(range(10 ** 12))",
        "sorted(itertools.count())",
        "-1 in itertools.count()",
        "list(itertools.permutations(range(9000)))",
        "list(itertools.product(range(10 ** 12)))",
        "math.factorial(10 ** 9)",
        "math.comb(10 ** 9, 10 ** 8)",
        "math.prod(range(1, 150000))",
        "fractions.Fraction('1e999999999')",
        "fractions.Fraction(3, 2) ** 10 ** 9",
        "int(decimal.Decimal(10) ** 900000)",
        "struct.pack('1000000000000x')",
        "json.dumps([[1]], indent=10 ** 12)",
        "list(ipaddress.ip_network('::/0'))",
        "re.sub('(a+)+$', '', 'a' * 50 + 'b')",
        "re.compile('(a+)+$').findall('a' * 50 + 'b')",
        "x = []; x.append(x); json.dumps(x)",
    ],
)
def test_a_huge_computation_is_refused(source):
    with pytest.raises((Unsure, Unmodelled, Exhausted)):
        result(source)


@pytest.mark.parametrize(
    "source",
    [
        "list({'a', 'b'})",
        "','.join({'a', 'b'})",
        "str([{'a', 'b'}])",
        "max({'a', 'b'}, key=len)",
        "hash('a')",
        "id(1)",
        "repr(object())",
        "datetime.datetime(2024, 1, 1).timestamp()",
        "datetime.date.fromtimestamp(0)",
        "datetime.datetime.now()",
        "sys.platform",
        "sys.version_info[1]",
        "sum([0.1, 0.2, 0.3])",
    ],
)
def test_a_result_that_varies_between_runs_or_versions_is_unknown(source):
    with pytest.raises((Unsure, Unmodelled)):
        result(source)


@pytest.mark.parametrize(
    "source",
    [
        "os.remove({!r})",
        "list(map(os.remove, [{!r}]))",
        "sorted([{!r}], key=os.remove)",
        "list(itertools.starmap(os.remove, [({!r},)]))",
        "heapq.nlargest(1, [{!r}], key=os.unlink)",
        "re.sub('.+', functools.partial(os.truncate, {!r}), 'a')",
        "json.loads('1', parse_int=functools.partial(open, {!r}))",
        "pathlib.Path({!r}).rename('gone')",
        "pathlib.Path.replace(pathlib.Path({!r}), 'gone')",
    ],
)
def test_a_call_with_an_outside_effect_is_never_made(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (kept := tmp_path / "kept").write_text("text")
    m = machine("concrete")
    with pytest.raises(Unsure):
        evaluate(m, source.format(str(kept)), {})
    assert os.listdir(tmp_path) == ["kept"] and kept.read_text() == "text"


@pytest.mark.parametrize(
    "source",
    [
        "decimal.Decimal('1.50') * 2",
        "fractions.Fraction(1, 3)",
        "datetime.datetime(2024, 1, 2, tzinfo=datetime.timezone.utc)",
        "ipaddress.ip_network('10.0.0.0/8')",
        "pathlib.PurePosixPath('a') / 'b'",
        "uuid.UUID(int=1)",
        "http.HTTPStatus(404)",
        "collections.deque([1, 'a'], 3)",
        "bytearray(b'a')",
        "range(1, 9, 2)",
        "re.compile('a', re.I)",
        "1 + 2j",
        "type(None)",
    ],
)
def test_a_library_value_is_spelled_as_an_equal_expression(source):
    modules = {source.partition(".")[0]} & sys.stdlib_module_names
    scope = {name: __import__(name) for name in modules}
    assert eval(result(source).value, scope) == eval(source, scope)


@pytest.mark.parametrize(
    ("source", "seen", "wanted"),
    [
        ("'b'.startswith('a')", "b", "ab"),
        ("'b'.isdigit()", "b", "1"),
        ("{'a': 1}.get('b')", "b", "a"),
        ("3 == 7", 3, 7),
        ("re.match(r'\\d-\\d', 'b')", "b", "1-1"),
        ("datetime.datetime.strptime('b', '%Y/%m')", "b", "2024/02"),
        ("ipaddress.ip_address('b')", "b", "192.0.2.1"),
    ],
)
def test_a_failed_test_suggests_what_would_pass(source, seen, wanted):
    m = machine("concrete")
    evaluate(m, source, {})
    assert (seen, wanted) in m.hints
