"""Which JDK calls read or change the world outside the program."""

import re

_OUTSIDE = re.compile(
    r"""
    java\.lang\.System\.(?!arraycopy|identityHashCode|lineSeparator)
  | java\.lang\.(Runtime|Process\w*|Thread\w*|ClassLoader)\.
  | java\.lang\.(Strict)?Math\.random
  | java\.lang\.(Boolean\.getBoolean|Integer\.getInteger|Long\.getLong)
  | java\.util\.(Random|SplittableRandom|random\.\w+|concurrent\.ThreadLocalRandom)\.(?!new)
  | java\.security\.SecureRandom\.(?!new)
  | java\.util\.(UUID\.randomUUID|Date\.new\(\)|Calendar\.getInstance|GregorianCalendar\.new\(\))
  | java\.util\.(Collections\.shuffle|Timer\.|ResourceBundle\.|logging\.)
  | java\.util\.(Locale|TimeZone)\.[gs]etDefault
  | java\.util\.(Scanner\.new\((File|Path)|Formatter\.new\((File|String))
  | java\.util\.concurrent\.(\w*Executor\w*|ForkJoin\w+|\w*Future|TimeUnit(?=\.(sleep|timed)))\.
  | java\.time\.(\w+\.now|Clock\.|ZoneId\.systemDefault)
  | java\.io\.(File\w+(Stream|Reader|Writer)|FileReader|FileWriter|RandomAccessFile|Console)\.
  | java\.io\.(PrintWriter|PrintStream)\.new\((File|String)
  | java\.io\.File\.(?!new|get(Name|Parent|Path)|to(String|Path)|equals|hashCode|compareTo)
  | java\.nio\.file\.(Files|FileSystems?|FileStore|Watch\w+)\.
  | java\.nio\.file\.Path\.(toRealPath|toAbsolutePath|register)
  | java\.net\.(\w*Socket\w*|\w*Connection|Inet\w*Address|NetworkInterface)\.
  | java\.net\.URL\.(open|getContent|equals|hashCode|sameFile)
    """,
    re.VERBOSE,
)


def is_outside(owner: str, key: str) -> bool:
    return bool(_OUTSIDE.match(f"{owner}.{key}"))
