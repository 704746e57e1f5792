"""The texts that `jdk_calls` gives to the classes and methods that read a format of their own."""

DATES = [
    *("2024-02-29", "2023-02-29", "2024-13-01", "20240131", "20240431", "2024/1/5", "2024/01/05"),
    *("240229", "2024-01", "23:59", "24:00", "12:30:60", "07:05:09.120", "2024-01-31T23:59", "x"),
    *("2024-01-31t23:59:58", "2024-01-31T23:59:58.5Z", "2024-01-31T00:00:00+09:00", "2024-01-31Z"),
    *("2024-01-31T00:00+09:00[Asia/Tokyo]", "+12024-01-31", "2024-1-31", "20240131235958", ""),
]
DATE_PATTERNS = [
    *("yyyyMMdd", "uuuu-MM-dd", "yyyy-MM-dd", "yyyy/M/d", "yyMMdd", "yyyy-MM", "HH:mm", "h:mm a"),
    *("HH:mm:ss.SSS", "yyyyMMddHHmmss", "yyyyMMddHHmmssSSS", "yyyy-MM-dd'T'HH:mm:ssXXX", "b"),
    *("d''M'o''c'", "EEE MMM", "y年Z", "x X xx xxx", "dd.MM.yyyy H:m", "yyy/MM/dd", "'"),
]
PARSED = ["LocalDate", "LocalTime", "LocalDateTime", "YearMonth", "OffsetDateTime", "ZonedDateTime"]
_PATHS = ["a", "a.txt", "a/b", "/a", "/a/b.c", "a/", "", ".", "..", "a b"]
WRITTEN = {
    **{f"{name}.parse": DATES for name in (*PARSED, "Instant")},
    "Duration.parse": ["PT30S", "P1DT2H3M", "PT", "P", "x", "-PT1S", ""],
    "DateTimeFormatter.ofPattern": DATE_PATTERNS,
    "ZoneId": ["UTC", "Asia/Tokyo", "Z", "+09:00", "GMT", "", "Mars"],
    "ZoneOffset": ["Z", "+09:00", "-0330", "+05", "-00:30", "UTC"],
    "UUID": ["123e4567-E89B-12d3-a456-426614174000", "f" * 8 + "-ffff" * 4 + "0" * 8, "1-2", ""],
    "URI": [
        *("https://u:p@a-b.example.com:8080/a%20b/?q=1&r=/?#f", "http://192.0.2.1", "file:///a"),
        *("mailto:a@b.c", "urn:a:b#c", "a/b:c", "/a?", "", "#a", "//host", "a b", "%zz", ":a"),
        *("http://a_b/", "http://", "http:", "HTTP://A.b/", "http://1.2.3/", "a:/b", "a:?b", "?a"),
    ],
    "URL": [
        "https://u@a.example:80/a%20b/../c?q=1#f",
        "http://a.example",
        "http://a.example?",
        "a",
    ],
    "SimpleDateFormat": DATE_PATTERNS,
    "URLEncoder": ["a b+c", "~*-_./", "é\ud83d\ude00", "\ud83d", ""],
    "URLDecoder": ["a+b%20c", "%C3%a9", "%", "%4", "%zz", "%-1", "%ff", "é"],
    "File": _PATHS,
    "Path": _PATHS,
    "MessageFormat": [
        *("{0}", "a{1}b{0}", "it''s {0}", "'{0}' }", "it's {0}", "{3}", "{", "''''", "'a''b'c"),
    ],
    "DecimalFormat": ["000", "#0", "#,##0.00", "#"],
}
