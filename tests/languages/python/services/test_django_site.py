"""A Django site: its tests pass with no database, and catch bugs."""

from support.services import assert_all_pass, assert_caught, assert_has, copy, generate, of


def test_views_forms_and_models(tmp_path, monkeypatch):
    project = copy(tmp_path, monkeypatch, "helpdesk")
    views = generate("tickets/views.py")
    assert_has(
        of(views, "detail"),
        "objects.get.side_effect = Ticket.DoesNotExist()",
        "pytest.raises(Http404",
        'result.content == b"not yours"',
        "Ticket(agent=Agent(",
    )
    assert_has(of(views, "create"), "settings.MOST_OPEN_TICKETS = ", "result.status_code == 429")
    assert_has(
        of(views, "assign"),
        "pytest.raises(PermissionDenied)",
        'send_mail.assert_called_once_with("Assigned", ',
        "send_mail.assert_not_called()",
    )
    assert_has(of(views, "rename"), '{"title":', "= Ticket(", 'headers["x-renamed"] == "yes"')
    assert_has(of(views, "get_queryset"), 'mock.patch.object(ListView, "get_queryset"')
    forms = generate("tickets/forms.py")
    assert_has(of(forms, "clean"), 'value.code == "short"', "add_error.assert_called_once")
    models = generate("tickets/models.py")
    assert_has(of(models, "visible_to"), "assert_called_once_with(reporter=")
    assert_has(of(models, "close"), 'assert_called_once_with(update_fields=["closed_at"])')
    stale = of(models, "is_stale")
    assert_has(stale, "now.return_value = datetime.datetime(", "closed_at=datetime.datetime(")
    assert_all_pass(project)
    assert_caught(
        project,
        {
            "create": ("tickets/views.py", "status=429", "status=400"),
            "assign": ("tickets/views.py", "        ticket.save()\n", ""),
            "detail": ("tickets/views.py", "!= request.user", "== request.user"),
            "clean_title": ("tickets/forms.py", '"short"', '"long"'),
            "visible_to": ("tickets/models.py", "filter(reporter=", "filter(title="),
        },
    )
