"""Functions with very many paths get their few rows."""

from support.verdicts import report_of


def written(tmp_path, name, lines):
    path = tmp_path / name
    path.write_text("\n".join(lines) + "\n")
    return path


def test_thirty_decisions_in_sequence_need_two_rows_and_a_proof(tmp_path):
    lines = [f"def f({', '.join(f'x{i}' for i in range(30))}):", "    s = 0"]
    lines += [f"    if x{i} > 0:\n        s += 1" for i in range(30)]
    lines += ["    if s > 30:\n        return -1", "    return s"]
    (table,) = report_of(written(tmp_path, "sequence.py", lines), "f").tables
    assert (len(table.cases), table.minimal) == (2, True)
    assert [table.count(state) for state in ("covered", "infeasible", "unknown")] == [61, 1, 0]


def test_the_paths_kept_cover_every_branch(tmp_path):
    lines = [f"static int f({', '.join(f'int x{i}' for i in range(20))}) {{", "int s = 0;"]
    lines += [f"if (x{i} > 0) s++;" for i in range(20)] + ["return s; }"]
    (table,) = report_of(written(tmp_path, "Many.java", lines), "f", "path --max-paths 10").tables
    assert (len(table.cases), table.paths_left_out) == (10, 2**20 - 10)
    assert len({step[:2] for case in table.cases for step in case.steps}) == 40


def test_a_long_chain_gets_a_row_for_each_arm(tmp_path):
    lines = ["def f(code: int) -> int:"]
    lines += [
        f"    {'elif' if i else 'if'} code == {7 * i}:\n        return {i}" for i in range(400)
    ]
    (table,) = report_of(written(tmp_path, "chain.py", [*lines, "    return -1"]), "f").tables
    assert (len(table.cases), table.minimal, table.count("unknown")) == (401, True, 0)
