"""The statements of a PlantUML state diagram. Each takes whole lines."""

import re

from covanalyze.states.readers.diagrams.statements import DiagramStatement, DiagramSyntax

_ID = r"[\w.・]++"
_TEXT = r"""[^"“”\n]+"""
_NAME = rf"""(?:{_ID}|["“”]{_TEXT}["“”])"""
_END = rf"(?:{_ID}(?:\[H\*?\])? | \[\*\] | \[H\*?\] | ==+{_ID}==+ | {_NAME})"
_COLOUR = r"""\#\#?(?:\[\w+\])?
    (?:\w+(?:[-.\\/|;]\#?\w+ | (?<=line|text|back):\#?\w+ | (?<=bold|shed|tted|ader):\#?\w+)*;?)?"""
# Stereotypes, tags, links and colours.
_TRIMMINGS = rf"(?:~*+(?:<<[^<>\n]+>> | \$\w+ | \[\[.*?\]\] | {_COLOUR}))*+"
_LABEL = r"(?P<tail>(?P<colon>[:：])(?P<label>.*))"
_BEND = r"(?:\[[^\]\n]*\])?(?:left|right|up|down|le?|ri?|u|do?)?(?:\[[^\]\n]*\])?"
# A cross at the tail and a circle at the head are ornaments.
_SHAFT = rf"x?-++{_BEND}-*+>(?:o~)? | (?:o~*)?(?P<back><)-*{_BEND}-+(?:x~)?"
_SIDE = r"(?:(?:left|right|center)~*)?"
_BLOCK = r"[\s\S]*?^~*"  # the lines up to a closing word
# JSON's braces with what they hold, nested up to 20 deep.
_BRACES = r"""\{(?:"(?:[^"\\\n]|\\.)*+"|[^{}]|""" * 20 + "(?!)" + r")*+\}" * 20

_SYNTAX = DiagramSyntax(
    {
        "arrow": rf"""(?P<left>{_END})(?P<left_trimmings>{_TRIMMINGS}) ~*+(?P<shaft>{_SHAFT})~*+
            (?P<right>{_END})(?P<right_trimmings>{_TRIMMINGS}) ~*+(?:{_LABEL}|'.*)?$""",
        "state": rf"""(?P<keyword>state|frame(?=.*(?:\{{|begin)~*$))~++
            (?:["“”](?P<title>{_TEXT})["“”]~+as~+)? (?P<id>{_NAME})
            (?:~+as~+["“”](?P<title_after>{_TEXT})["“”])? (?P<trimmings>{_TRIMMINGS})
            ~*+(?:(?P<open>\{{|begin|\n\s*\{{)~* | \{{~*\}}~* | {_LABEL})?(?:'.*)?$""",
        "close": r"(?:\}|end~?state)~*(?:'.*)?$",
        "separator": r"(?:--+|\|\|+)~*$",
        "description": rf"(?P<id>{_NAME})~*+{_LABEL}",
        "floating_note": rf"""note~+(?P<quoted>["“”].*["“”]~+)?as~+(?P<id>{_ID})
            (?(quoted).* | {_BLOCK}end~?note~*$)""",
        "data": rf"""(?:json|map)~+(?:["“”]{_TEXT}["“”]~+as~+)?(?P<id>{_NAME})
            (?:[^{{\n]*(?=\{{~*$){_BRACES} | .+)""",
        "set_separator": r"set~+(?:namespace)?separator~+(\S+)~*$",
        "switch": r"(?P<verb>remove|restore|hide|show)~+(?P<what>[^\s<]+|<<.*>>)~*$",
        "decoration": rf"""'.*
            | note~+(?:left|right|top|bottom|(?:on|of)~+link)\b
                (?:["“”]{_TEXT}["“”] | {_COLOUR} | [^\n:{{])*+
                (?::.* | \{{~*\n{_BLOCK}\}}~*$ | \n{_BLOCK}end~?note~*$)
            | {_SIDE}(?P<block>title|caption|header|footer)~*\n{_BLOCK}end~?(?P=block)~*$
            | legend(?:~+(?:top|bottom|left|right|center))*+~*+(?:\n{_BLOCK}end~?legend~*$ | \S.*)
            | skinparam\b[^\n{{]*(?:\n\s*)?\{{(?:[^{{}}]|\{{[^{{}}]*\}})*+\}}
            | <style>[\s\S]*?</style> | <style~+file.*
            | sprite~[^\n{{<]*(?:\{{[^}}]*\}} | <svg[\s\S]*?</svg> | $)
            | {_SIDE}(?:title|caption|header|footer)~+\S.*
            | (?:mainframe|skinparam(?:locked)?|skin|hide|show|scale|page|minwidth|url)~+\S.*
            | (?:left~to~right|top~to~bottom)~direction | (?:rotate|footbox)~*$
            | !(?:theme|pragma|assume|option)\b.*""",
    },
    {
        r"^!": "a preprocessor directive ({}) is not supported",
        r"^(note|legend|title|caption|header|footer|<style>)": "{} lacks its place or its end",
        r"^/'": "the comment {} never ends",
        r"^newpage\b": "a second page ({}) is not supported: give it a diagram of its own",
        r"^(package|together|rectangle|partition|node|folder)\b": "a grouping ({}) is not "
        "supported in a state diagram",
        r"^(participant|actor|class|interface|component|usecase|start$|stop$|:|\(\*\))": "{} "
        "belongs to another kind of diagram than a state diagram",
        r"^[^:]*<-[^:]*>": "a two-headed arrow ({}) is not supported: draw one each way",
        r"^[^:]*->[^:]*->": "a chain of arrows ({}) is not supported: write one to a line",
        r"^[^:]*(\.\.|--(?![^:]*>)|=>|→|->>)": "the line in {} is not a transition: write `-->`",
        r"^[^:]*->~*(:|$) | ^-+>": "the arrow in {} lacks a state at one end",
        r"^(state~.*\{~*\S)": "a composite state on one line ({}) is not supported",
        r"^[^:]*(\w~+\w|\w-\w).*-> | ->[^:]*(\w~+\w|\w-\w) | ^state~": "a state's name in {} has "
        "spaces or signs, or a `:` is missing before a label: declare such a name with "
        '`state "Long name" as id`',
    },
)
# A comment block starts a line or ends one. Elsewhere, `/'` is a slash and a quotation mark.
_COMMENT = re.compile(r"^[^\S\n]*/'[\s\S]*?'/|/'(?:(?!/').)*'/[^\S\n]*$", re.M)
_CONTINUED = re.compile(r"^(?![^\S\n]*')(?:.*(?<!\\)\\\n(?:[^\S\n]*'.*\n)*)+.*", re.M)


def statements(text: str) -> list[DiagramStatement]:
    """Comments are taken out, and continued lines joined, so that no line changes its number."""
    if "/'" in text:
        text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    if "\\\n" in text:
        text = _CONTINUED.sub(_joined, text)
    return _SYNTAX.read(text)


def _joined(lines: re.Match[str]) -> str:
    return re.sub(r"\\\n(?:[^\S\n]*'.*\n)*", "", lines[0]) + "\n" * lines[0].count("\n")
