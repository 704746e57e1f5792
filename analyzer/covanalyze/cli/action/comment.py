"""The step that keeps one comment on the pull request. The step summary has the report anyway, so
a comment that cannot be written fails nothing."""

from pathlib import Path
from typing import Any

from covanalyze.base.files import read_text
from covanalyze.cli.action import workflow
from covanalyze.cli.action.rest import Api, ApiError
from covanalyze.cli.action.workflow import Event
from covanalyze.render.documents.comment import comment_body, has_key


def keep_comment() -> None:
    event = Event()
    if not (number := event["pull_request.number"]):
        return
    key, file = workflow.variable("COMMENT_KEY"), workflow.variable("REPORT")
    repository = workflow.variable("GITHUB_REPOSITORY")
    server, run = workflow.variable("GITHUB_SERVER_URL"), workflow.variable("GITHUB_RUN_ID")
    body = comment_body(
        read_text(Path(file)) if file else None,
        key,
        event["pull_request.head.sha"],
        f"{server}/{repository}/actions/runs/{run}",
        workflow.variable("REPORT_LANG"),
    )
    try:
        api = Api(workflow.variable("GITHUB_API_URL"), workflow.variable("TOKEN"))
        _write(api, f"/repos/{repository}/issues", number, key, body)
    except ApiError as error:
        said = f"The report is in the step summary, since no comment could be written ({error})."
        if error.status in (403, 404):
            said += " A comment needs `pull-requests: write`, which a fork's token never has."
        fork, home = (event[f"pull_request.{side}.repo.full_name"] for side in ("head", "base"))
        is_expected = error.status == 403 and fork != home
        workflow.annotate("notice" if is_expected else "warning", said)


def _write(api: Api, issues: str, number: str, key: str, body: str) -> None:
    """Anyone can copy our marker, so a comment is ours only if the token's account wrote it."""
    author, comments = _account(api), f"{issues}/{number}/comments"
    own = (each for each in api.each(comments) if _author(each).lower() == author.lower())
    if earlier := next((each for each in own if has_key(str(each.get("body")), key)), None):
        try:
            api.call("PATCH", f"{issues}/comments/{earlier.get('id')}", {"body": body})
            return
        except ApiError as error:
            if error.status != 404:  # or else it has been deleted meanwhile
                raise
    actual = _author(api.call("POST", comments, {"body": body}))
    if actual.lower() != author.lower():
        advice = f"Set `comment-author: {actual}`, or each run will add a comment."
        workflow.annotate("warning", f"The token writes as {actual}, not as {author}. {advice}")


def _account(api: Api) -> str:
    """Only a person's token may ask whose it is. The workflow's own and an app's are refused."""
    try:
        return str(api.call("GET", "/user").get("login"))
    except ApiError as error:
        if error.status != 403:
            raise
    return workflow.variable("COMMENT_AUTHOR")


def _author(comment: dict[str, Any]) -> str:
    user = comment.get("user")  # null for an account that is gone
    return str(user.get("login")) if isinstance(user, dict) else ""
