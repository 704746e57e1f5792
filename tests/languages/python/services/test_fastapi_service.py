"""A FastAPI and SQLAlchemy service: its tests pass against the real libraries, and catch bugs."""

from support.services import assert_all_pass, assert_caught, assert_has, copy, generate, of


def test_routes(tmp_path, monkeypatch):
    project = copy(tmp_path, monkeypatch)
    tests = generate("orders/api.py")
    assert_has(
        of(tests, "create"),
        "NewOrder(customer=",
        "raised.value.status_code == 400",
        'raised.value.detail == "too large"',
        "session.commit.assert_called_once_with()",
        "session.commit.assert_not_called()",
    )
    assert_has(
        of(tests, "pay"),
        "mock.create_autospec(OrderService, instance=True)",
        "service.pay.assert_awaited_once_with(",
        "result.status_code == 402",
        'json.loads(result.body) == {"paid": False}',
    )
    assert_has(of(tests, "cancel"), "commit = mock.AsyncMock()", "status is Status.CANCELLED")
    assert_has(of(tests, "require_token"), 'headers == {"WWW-Authenticate": "Bearer"}')
    assert_has(of(tests, "guard"), "call_next = mock.AsyncMock()", 'headers["x-reason"] == "admin"')
    assert_has(of(tests, "logout"), 'result.headers["cache-control"] == "no-store"')
    nested = of(tests, "count_open")
    assert_has(nested, "mock_order_repository.search.assert_called_once_with(Status.OPEN, 20)")
    assert "APIRouter.assert" not in nested and "Query" not in nested
    assert_all_pass(project)
    api = "orders/api.py"
    assert_caught(
        project,
        {
            "create": (api, "    session.commit()\n", ""),
            "pay": (api, "status_code=402", "status_code=400"),
            "cancel": (api, "status = Status.CANCELLED", "status = Status.PAID"),
            "count_open": (api, "(Status.OPEN, limit)", "(limit, Status.OPEN)"),
        },
    )


def test_service_repository_and_gateway(tmp_path, monkeypatch):
    project = copy(tmp_path, monkeypatch)
    service = generate("orders/service.py")
    assert_has(
        of(service, "pay"),
        "mock.create_autospec(OrderRepository, instance=True)",
        "mock.create_autospec(PaymentGateway, instance=True)",
        "gateway.charge.assert_awaited_once_with(",
        "assert order.status is Status.PAID",
        "mock_order_repository.save.assert_called_once_with(order)",
        "mock_order_repository.save.assert_not_called()",
    )
    assert "mock" not in of(service, "parse_line")  # the real model raises the error
    assert_has(of(service, "first_problem"), "ValidationError.from_exception_data(")
    repository = generate("orders/repository.py")
    assert_has(of(repository, "save"), "session.rollback.assert_called_once_with()")
    assert_has(of(repository, "rename"), "= Order(", "unbuilt(IntegrityError)")
    gateway = of(generate("orders/gateway.py"), "charge")
    assert_has(gateway, ".status_code = 402", 'raised.value.reason == "no funds"')
    assert_all_pass(project)
    charge = "order.customer, int(order.total * 100)", "int(order.total * 100), order.customer"
    assert_caught(
        project,
        {
            "pay": ("orders/service.py", *charge),
            "save": ("orders/repository.py", "self.session.commit()", "pass"),
            "charge": ("orders/gateway.py", "== 402", "== 403"),
        },
    )
