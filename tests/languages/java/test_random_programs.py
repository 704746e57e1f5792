"""A quick share of benchmarks/random_java.py."""

from support.java_lambdas import LambdaProgram
from support.java_programs import compare_with_jvm
from support.junit import needs_jdk


@needs_jdk
def test_no_false_infeasible_wrong_route_or_wrong_result(tmp_path):
    faults, counts = compare_with_jvm(range(16), tmp_path, seconds=1)
    assert not faults, "\n".join(faults)
    assert counts["runs"] > 100
    assert counts["routes"] > 16
    assert counts["proofs"] > 10


@needs_jdk
def test_nor_in_lambdas_streams_optionals_and_local_classes(tmp_path):
    faults, counts = compare_with_jvm(range(16), tmp_path, seconds=1, kind=LambdaProgram)
    assert not faults, "\n".join(faults)
    assert counts["routes"] > 16
    assert counts["proofs"] > 10
