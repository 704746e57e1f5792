"""The effect table: what a library call does besides giving its result.

A call is named by its class and its erased signature, as in `java.io.File.delete()`. For a class
whose signatures are not known, the parameters are left out: `org.slf4j.Logger.info(`. The first
line that matches decides, and a call that no line matches may do anything.

The table speaks of the library's own code only. What it calls back, such as a lambda or a
`toString`, is judged from its source. An open stream or connection can only come from a call that
is `OUTSIDE`, so `Writer.write` and its like need not be.
"""

import re
from enum import IntEnum
from functools import cache


class Effect(IntEnum):
    """Ordered by how much harm the call can do."""

    PURE = 0  # it changes nothing but the objects that it is given
    LOGS = 1  # it writes to a log or to the console
    READS = 2  # it changes nothing, and its result depends on the clock, chance or the environment
    OUTSIDE = 3  # it uses files, the network, other processes or the settings of the JVM
    UNLISTED = 4

    @property
    def harmless(self) -> bool:
        """Whether a test may make the call for real."""
        return self <= Effect.READS


PURE, LOGS, READS, OUTSIDE, UNLISTED = Effect

# Loggers, with the methods that write a message.
LOGGERS = re.compile(
    r"(org\.slf4j(\.ext)?|org\.apache\.(logging\.)?log4j|java\.util\.logging|org\.jboss\.logging"
    r"|java\.lang\.System)\.X?Logger|org\.apache\.commons\.logging\.Log"
)
LOG_METHODS = re.compile(
    r"(trace|debug|info|warn|error|fatal|log)[fv]?|warning|severe|config|fine(r|st)?|logp"
    r"|entering|exiting"
)
LOGGER_FACTORIES = re.compile(
    r"(org\.slf4j\.LoggerFactory|org\.apache\.(logging\.)?log4j\.Log(ger|Manager)"
    r"|java\.lang\.System|(java\.util|org\.jboss)\.logging\.Logger"
    r"|org\.apache\.commons\.logging\.LogFactory)"
    r"\.get(Log|Logger|Global|AnonymousLogger|RootLogger)\("
)

# Each pattern is matched at the start of the name. Spaces and line breaks in it mean nothing.
_TABLE = [
    # Logging. Whatever configures it, or makes a handler, is not listed.
    (LOGS, LOGGER_FACTORIES.pattern),
    (LOGS, rf"({LOGGERS.pattern}) \. ({LOG_METHODS.pattern} | is\w+ | get(Name|Level) | at\w+) \("),
    (PURE, r"javax\.management\.openmbean\."),
    (LOGS, r"org\.jboss\.logging\.Logger\.getMessageLogger\("),
    (LOGS, r"org\.slf4j\.(Marker(Factory)? | spi\.LoggingEventBuilder | MDC)\."),
    (LOGS, r"com\.google\.common\.flogger\.FluentLogger\. | java\.lang\.System\.(out|err)$"),
    (PURE, r"java\.(util\.logging | lang\.System\.Logger)\.Level\."),
    (READS, r"java\.util\.logging\.LogRecord\.new"),
    (PURE, r"java\.util\.logging\.LogRecord\."),
    (OUTSIDE, r"java\.util\.logging\."),
    # In a test no other thread would end these waits.
    (
        UNLISTED,
        r"""java\.lang\.Object\.wait | java\.util\.concurrent\.(
            (locks\.)?\w+\.(await | take | acquire | exchange | transfer | park | arriveAndAwait)
          | \w+(Queue | Deque)\.put | (Completable)?Future\.(get | join)\()""",
    ),
    # These run on the caller's thread.
    (
        PURE,
        r"""java\.util\.concurrent\.(Completable)?Future\.(
            new | completedFuture | failedFuture | complete | completeExceptionally | is\w+ | getNow
          | then(Apply | Accept | Run | Compose | Combine) | handle | whenComplete | exceptionally
          | allOf | toCompletableFuture)\(""",
    ),
    # java.lang
    (PURE, r"java\.lang\.System\.(arraycopy | identityHashCode | lineSeparator)"),
    (
        PURE,
        r"java\.lang\.(Thread\.(currentThread | getName | getId | toString)\( | \w*ThreadLocal\.)",
    ),
    (
        READS,
        r"""java\.lang\.(
            System\.(currentTimeMillis | nanoTime | getenv | getProperty\( | in$
                     | getSecurityManager)
          | (Strict)?Math\.random | Boolean\.getBoolean | Integer\.getInteger | Long\.getLong
          | Runtime\.(getRuntime | availableProcessors | \w+Memory | version)
          | Thread\.(new | get | is[A-Z])
          | Class(Loader)?\.get(System)?Resource | ClassLoader\.get(Parent | SystemClassLoader))""",
    ),
    (PURE, r"java\.lang\.(Runtime\.Version | Thread\.State | ThreadDeath)\."),
    (OUTSIDE, r"java\.lang\.(System | Runtime | Process\w* | Thread\w* | ClassLoader)\."),
    (UNLISTED, r"java\.lang\.(Class\.(forName | newInstance) | Module\w*\. | SecurityManager\.)"),
    (PURE, r"java\.lang\.([A-Z] | ref\.(Weak|Soft|Phantom)?Reference | annotation\.)"),
    (PURE, r"java\.lang\.reflect\.\w+\.(setAccessible | trySetAccessible | canAccess)"),
    (PURE, r"java\.lang\.reflect\.(Array\. | Modifier\. | \w+Exception\. | \w+\.(get|is)[A-Z])"),
    (
        PURE,
        r"java\.lang\.invoke\.(VarHandle\. | MethodType\. | MethodHandles\.(lookup|Lookup\.find))",
    ),
    # java.util
    (PURE, r"java\.(util\.(Splittable)? | security\.Secure)Random\.new"),
    (
        READS,
        r"""java\.security\.SecureRandom\. | java\.util\.(
            (Random | SplittableRandom | random\.\w+ | concurrent\.ThreadLocalRandom)\.
          | UUID\.randomUUID | Collections\.shuffle | (Date | GregorianCalendar)\.new\(\)
          | Timer\.new\((String,)?boolean | Calendar\.getInstance
          | (Locale | TimeZone)\.getDefault | ResourceBundle\.
          | concurrent\.(Executors\.new | (Scheduled)?ThreadPoolExecutor\.new | \w*Future\.new
                         | CompletableFuture\.completed | ForkJoinPool\.(new | commonPool)
                         | ThreadPoolExecutor\.\w+Policy\.new))""",
    ),
    (
        OUTSIDE,
        r"""java\.util\.(
            Timer\. | (Locale | TimeZone)\.setDefault
          | Scanner\.new\((File | Path) | Formatter\.new\((File | String)
          | concurrent\.(\w*Executor\w* | ForkJoin\w+ | \w*Future)\.
          | concurrent\.TimeUnit\.(sleep | timed))""",
    ),
    (UNLISTED, r"java\.util\.ServiceLoader\."),
    (PURE, r"java\.util\.((function | stream | regex | concurrent(\.atomic | \.locks)?)\.)?[A-Z]"),
    (OUTSIDE, r"java\.util\.zip\.ZipFile\."),
    (PURE, r"java\.util\.zip\."),
    # Time, text, numbers and digests
    (PURE, r"java\.time\.(\w+\.now\(Clock | Clock\.(fixed | instant | millis | (get|with)Zone))"),
    (READS, r"java\.time\.((chrono\.)?\w+\.(now | dateNow) | Clock\. | ZoneId\.systemDefault)"),
    (OUTSIDE, r"java\.time\.zone\.ZoneRulesProvider\."),
    (PURE, r"java\.(time | math | text | nio\.charset)\. | java\.nio\.[A-Z]"),
    (PURE, r"java\.security\.(MessageDigest\. | spec\.) | javax\.crypto\.(Mac | Cipher | spec)\."),
    (READS, r"java\.security\.(KeyPairGenerator | Signature)\. | javax\.crypto\.KeyGenerator\."),
    (
        PURE,
        r"""java\.security\.(
            (Principal | (Public | Private)?Key | KeyPair | KeyFactory | Digest\w+Stream)\.
          | interfaces\. | cert\.(X509)?Certificate\.get)
        | javax\.crypto\.(SecretKey(Factory)? | Cipher\w+Stream)\.""",
    ),
    (PURE, r"java\.sql\.(Date | Time | Timestamp | JDBCType)\. | javax\.xml\.namespace\.QName\."),
    (PURE, r"org\.w3c\.dom\.[A-Z] | org\.xml\.sax\.(InputSource | Attributes | \w+Exception)\."),
    (PURE, r"java\.awt\.(Color | Point | Dimension | Rectangle | geom\.\w+)\."),
    (PURE, r"java\.beans\.PropertyChange(Support | Event)\."),
    # Files and the network
    (PURE, r"javax?\.[a-z.]+\w+(Exception | Error)\."),
    (PURE, r"java\.io\.File\.(new | get(Name|Parent|Path) | to(String|Path) | equals | hashCode)"),
    (PURE, r"java\.io\.File\.compareTo"),
    (
        OUTSIDE,
        r"""java\.io\.(
            (File | File\w*(Stream | Reader | Writer) | RandomAccessFile | Console)\.
          | Print(Writer | Stream)\.new\((File | String))
        | java\.nio\.file\.(Files | FileSystems? | FileStore | Watch\w+)\.
        | java\.nio\.file\.Path\.(toRealPath | toAbsolutePath | register)
        | java\.net\.(\w*Socket\w* | \w*Connection | Inet\w*Address | NetworkInterface)\.
        | java\.net\.URL\.(open | getContent | equals | hashCode | sameFile)""",
    ),
    (
        PURE,
        r"""java\.nio\.file\.attribute\.(FileTime | PosixFilePermissions? | \w+FileAttributes)\.
        | java\.net\.http\.Http(Headers | Request | Response | Client\.(Version | Redirect))\.
            (?!\w+\.ofFile)""",
    ),
    (
        OUTSIDE,
        r"""java\.(sql | nio\.channels | nio\.file\.attribute | net\.http)\.
        | javax\.(sql | naming | net\.ssl | xml\.parsers)\. | org\.xml\.sax\.(XMLReader | Parser)\.
        | java\.security\.(Security | KeyStore | Policy | Provider)\.""",
    ),
    (UNLISTED, r"java\.io\.(Object(In|Out)put\w* | FileDescriptor)\."),
    (
        PURE,
        r"""java\.io\.(\w*(Reader | Writer | Stream | Input | Output | able) | StreamTokenizer)\.
        | java\.nio\.file\.(Paths? | PathMatcher | Standard\w+ | LinkOption | \w*FileVisit\w+)\.
        | java\.net\.(URI | URL(En|De)coder | IDN | HttpCookie)\.
        | java\.net\.URL\.(new | get | to)""",
    ),
    # Common libraries: their values, collections and checks, and making their mappers.
    (READS, r"com\.google\.common\.base\.(Stopwatch | Ticker | StandardSystemProperty)\."),
    (UNLISTED, r"com\.google\.common\.base\.Finaliz"),
    (
        PURE,
        r"""com\.google\.common\.(base | collect | primitives | math | hash | escape | cache
            | reflect | io\.BaseEncoding | net\.(MediaType | HttpHeaders | UrlEscapers))\.
        | com\.github\.benmanes\.caffeine\.cache\.""",
    ),
    (READS, r"org\.apache\.commons\.lang3?\.(Random\w*Utils | SystemUtils | time\.StopWatch)\."),
    (
        PURE,
        r"""org\.apache\.commons\.(
            lang3?\.((String | Array | Object | Boolean | Char | Enum | Locale | RegEx)Utils
                     | StringEscapeUtils | Validate | Range | builder | math | mutable | time
                     | tuple | exception)
          | collections4? | math3 | codec\.(binary | language | net) | io\.FilenameUtils
          | text\.(StringEscapeUtils | WordUtils | CaseUtils | similarity))\.""",
    ),
    (READS, r"org\.joda\.time\.\w+\.(now | new)"),
    (UNLISTED, r"org\.joda\.time\.(DateTimeUtils | DateTimeZone)\.set"),
    (PURE, r"org\.joda\.time\.(format\.)?[A-Z]"),
    (
        PURE,
        r"""com\.fasterxml\.jackson\.(
            [a-z.]+\w*(Mapper | Factory | Module)\.(new\( | builder | build\( | configure | enable
                | disable | register | addModule | findAndRegister | set | create\w+Node
                | get\w+Factory)
          | databind\.(JsonNode | node) | core\.type\.TypeReference)
        | com\.google\.gson\.(Gson\.new | GsonBuilder | Json(Object|Array|Element|Primitive|Parser)
            | reflect\.TypeToken)""",
    ),
    (
        PURE,
        r"""org\.springframework\.(
            util\.(Assert | (String | Collection | Object | Number)Utils | \w*MultiValueMap
                   | AntPathMatcher)
          | http\.(Http(Status\w* | Headers | Method | Entity) | MediaType | ResponseEntity)
          | data\.domain | ui | web\.util\.UriComponents\w*
          | security\.core\.authority\.\w+)\.""",
    ),
    # Making a client, a parser or a registry opens nothing yet.
    (
        PURE,
        r"""org\.springframework\.(
            (web\.client\.RestTemplate | http\.(client | converter(\.\w+)?)\.\w+
             | expression\.spel\.\w+\.\w+
             | core\.(convert\.support\.)?\w+(Service | Discoverer | Reference | Comparator)
            )\.(new | set\w+)\(
          | core\.(convert\.(support\.\w+\.getSharedInstance | TypeDescriptor) | ResolvableType)
          | util\.ClassUtils\.(isPresent | getDefaultClassLoader)
          | util\.ReflectionUtils\.(find | makeAccessible))
        | (javax | jakarta)\.validation\.Validat(ion | orFactory)\.(buildDefault | getValidator)
        | javax\.xml\.\w+\.\w+Factory\.(new\w*(Instance | Factory) | set)
        | io\.micrometer\.core\.instrument\.(Tags? | Counter | Timer | Metrics)\.
        | com\.codahale\.metrics\.MetricRegistry\.""",
    ),
    # Base classes that only set up their own fields.
    (PURE, r"(javax|jakarta)\.servlet\.(http\.Http | Generic)(Servlet | Filter)\.new\("),
    (PURE, r"org\.springframework\.web\.(filter | servlet\.(view | handler))\.\w+\.new\("),
    (PURE, r"[a-z.\d]+\w+Exception\.new\("),
]

# The calls that can overwrite a final field.
_REFLECTIVE_STORES = re.compile(
    r"java\.lang\.reflect\.Field\.set|(sun|jdk\.internal)\.misc\.Unsafe\."
    r"|.*\.((set|write\w*)Field|setInternalState)\("
)


@cache
def _lines() -> list[tuple[Effect, re.Pattern[str]]]:
    return [(effect, re.compile(pattern, re.VERBOSE)) for effect, pattern in _TABLE]


@cache
def effect_of(name: str) -> Effect:
    return next((effect for effect, pattern in _lines() if pattern.match(name)), UNLISTED)


def logger_made_by(factory: str) -> str:
    """The class of logger that one of the `LOGGER_FACTORIES` gives."""
    if factory == "java.lang.System":
        return f"{factory}.Logger"
    return re.sub("LogManager$", "Logger", factory.removesuffix("Factory"))


def names_class(qualified: str) -> bool:
    """Whether the table lists this class by its name, and not only by its package."""
    other = re.sub(r"\.(?=[A-Z])", ".Other", qualified, count=1)
    methods = ("new", "of", "getLogger", "getLog", "info")
    return any(effect_of(f"{qualified}.{it}(") < effect_of(f"{other}.{it}(") for it in methods)


def stores_by_handle(name: str) -> bool:
    """Whether it may assign a field that the code names only in a string."""
    owner, _, method = name.partition("(")[0].rpartition(".")
    is_handle = owner == "java.lang.invoke.VarHandle" or owner.endswith("FieldUpdater")
    return is_handle and not re.fullmatch(r"get(Volatile|Opaque|Acquire)?|newUpdater", method)


def overwrites_final_fields(name: str) -> bool:
    return bool(_REFLECTIVE_STORES.match(name))
