"""What plants call things, and the matching of a user's names with a file's."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache


def fold(name: str) -> str:
    """A name without its case, stray spaces or full-width letters."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(maxsize=1 << 14)
def key(name: str) -> str:
    """Only a name's letters and digits, without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


class Words:
    """Patterns for a kind of name, best first. Each must match the whole of a name's `key`."""

    def __init__(self, patterns: str) -> None:
        bare = [c for c in unicodedata.normalize("NFKD", patterns) if not unicodedata.combining(c)]
        self._any = re.compile("|".join(f"({word})" for word in "".join(bare).split()))

    def __contains__(self, name: str) -> bool:
        return bool(self._any.fullmatch(key(name[:200])))

    def rank(self, name: str) -> int:
        """Lower for a better match."""
        match = self._any.fullmatch(key(name[:200]))
        return (match and match.lastindex) or 1000


DATE = Words(
    "(?!.*update).*date.* .*datum.* .*fecha.* data(e?h?ora|d[aeio].*)? epoch.* unix.* "
    ".*дата.* .*日期.* 日付 .*日時 날짜 일시 tarih .*stamp"
)
TIME = Words(
    ".*time.* .*zeit.* .*hora.* .*heure.* ora tijd.* tid.* czas čas aika saat .*время.* .*时间.* "
    ".*時間.* 時刻 .*시간 temps tiempo tempo ts t utc"
)
CLOCK = Words(
    "(sampl.*|collect.*)?time time(sampled|taken|collected) hour hr (uhr)?zeit stunde heure hora "
    "ora tijd время час 时间 時刻"
)
ELAPSED = Words(
    "(elapsed|batch|run|process)?(time|zeit|temps|tiempo|tempo|tijd|время|时间|時間)"
    "(in)?(ms|s|sec|seconds|min|minutes|h|hr|hrs|hours|d|days)? t(s|min|h)? elapsed hours? minutes?"
)
DURATION = Words(
    ".*(down|run|running|up|operating|residence|cycle)(time|hours).* .*duration.* .*dauer "
    "(lauf|betriebs|stillstands)zeit durée.* duración.* duração.* длительность.*"
)
CALENDAR = [
    Words("year yyyy jahr année año anno год 年"),
    Words("month monat mois mes mese месяц 月"),
    Words("day tag jour día giorno день 日"),
    Words("hour hr stunde heure hora ora час 时 時"),
    Words("minute min minuto минута 分"),
    Words("second sec sekunde seconde segundo секунда 秒"),
]
SAMPLED = Words(
    ".*sampl.* .*collect.* .*drawn.* .*taken.* .*probe.* .*entnahme.* .*prélèv.* .*muestr.* "
    ".*amostr.* .*coleta.* .*preliev.* .*campion.* .*monster.* .*отбор.* .*[采取]样.* "
    ".*採取.* .*채취.* .*pobr.* .*odběr.* .*provtag.* .*näytteenot.*"
)
REPORTED = Words(
    ".*report.* .*entered.* .*entry.* .*result.* .*approv.* .*authori.* .*releas.* .*complet.* "
    ".*review.* .*valid.* .*availab.* .*freig.* .*ergebnis.* .*befund.* .*bericht.* .*gemeldet.* "
    ".*rapport.* .*informe.* .*liberac.* .*risultat.* .*результат.* .*выдач.* .*报告.* "
    ".*報告.* .*审核.* .*wynik.* .*výsled.*"
)
END = Words(
    "(period|interval|utc)?end.* .*ende? stop.* to(time|date|utc)* (time|date)to bis hasta até "
    "(date|heure|fecha|hora|data)?(de)?fi[mn].* eind.* slut.* koniec конец.* .*окончани.* "
    "结束.* 終了.* 종료.*"
)
OFFSET = Words("(utc|gmt|tz|(time)?zone)offset.* offset(from|to)?(utc|gmt).* timezone tz zeitzone")
PLAIN_TIME = Words("(date)?time(stamp)?")
TAG = Words(
    "(ip)?tag(name|path|id|index)? varname variable(name)? (pi)?point(name)? component(name)? "
    "param(eter|ètre|etro)(name)? analyte (analysis|analyse|análisis)(name)? test(name)? assay "
    "property signal item(name|id)? attribute messstelle merkmal name nom nombre nome "
    "тег параметр показатель 位号 .*项目 タグ名? 項目"
)
VALUE = Words(
    "(iptrend|var|tag|float|real|numeric|result)?value[y]? val (numeric|formatted)?(result|entry) "
    "reading (mess)?wert ergebnis valeur résultat valor resultado valore risultato waarde "
    "wartość wynik значение результат 数?值 .*结果 値 結果 값"
)
UNIT = Words("(eng|result)?units? uom einheit unité unidade? unità едизм.* 单位 単位")
PLACE = Words(
    "sampl(e|ing)(point|location|source).* location stream probenahme(stelle|ort) probenstelle "
    "pointdeprélèvement puntodemuestreo (точка|место)отбора [采取]样点"
)
SHIFT = Words("shift(name|no|id)? schicht poste quart turno ploeg zmiana смена 班次")
SHIFTS = Words(
    "(days?|nights?|morning|afternoon|evening|tag|nacht|früh|spät)(shift|schicht)? d n am pm "
    "jour nuit matin día noche noite mañana tarde день ночь [白夜早中晚]班"
)
GRADE = Words(".*grade.* produ[ck]t.* produit.* material.* recipe.* rezept.* sorte 牌号 марка")
COUNTER = Words(
    "(row|line|record|sample|obs|observation|seq|lfd|zeile|proben?)?(no|nr|num|number|nummer|id)? "
    "index idx counter n unnamed0 nпп noпп 序号 番号"
)
BOOKKEEPING = Words("timems millitm millisec.* msec marker")
QUALITY = Words(
    "opc.*(quality|status).* qualitydetail dataintegrity validity good confidence .*qlevel "
    ".*(quality|qualität|qualité|calidad|qualidade|качество|质量码|品質)(code|flag)? questionable"
)
QUALIFIER = Words("(result)?(qualifier|prefix|sign) vorzeichen")
STATUS = Words(".*status(code)? statut estado stato статус 状态 flag")
ROW_STATUS = Words("(sample|test|result|approval|proben?|ergebnis)?status")
USABLE = Words(
    "(sample|test|result)?(is)?(valid(ated)?|reportable|approved|authori[sz]ed|gültig|valide|válido)"
    "(flag|yn)?"
)
UNUSABLE = Words(
    "(sample|test|result)?(is)?(invalid|rejected|cancell?ed|void(ed)?|deleted|excluded?|ungültig)"
    "(flag|yn)?"
)
YES = Words("y(es)? t(rue)? x ja? wahr oui vrai s[ií]m? да 是")
NO = Words("no? f(alse)? nein falsch non faux não nee нет 否")
GOOD = Words(
    "good.* ok gut bon(ne)? buen[oa] bo[am] buon[oa] goed valid true normal "
    "хорош.* достовер.* 良?好 正常"
)
BAD = Words(
    ".*bad.* uncertain.* suspect.* questionable doubtful invalid false .*fail.* .*error.* stale "
    ".*timeout no(good)?data.* [0-9]+nogood.* not(connect|a|f).* shutdown ptcreated configure "
    ".*offline scanoff intfshut (over|under)range out(of)?serv.* nan? null none nd div0 "
    "schlecht unsicher ungültig .*fehler mauvais.* incertain.* mal[oa] ruim "
    "плох.* недостовер.* 坏 异常"
)
ON = Words(
    "on true open(ed)? run(ning)? active ein wahr auf offen läuft marche vrai "
    "ouverte? marcha verdadei?ro abiert[oa] abert[oa] ligad[oa] vero apert[oa] acceso aan waar "
    "вкл(ючен[ао]?)? истина открыт[ао]? [开開] 运行 運転"
)
OFF = Words(
    "off false closed? shut stop(ped)? inactive aus falsch zu geschlossen arrêt faux fermée? "
    "paro falso cerrad[oa] fechad[oa] desligad[oa] chius[oa] spento uit dicht onwaar "
    "(вы|от)кл(ючен[ао]?)? ложь закрыт[ао]? [关閉] 停止"
)
WITHDRAWN = Words(
    "reject.* cancel.* void.* delet.* invalid.* bad.* x r storn.* verworfen ungültig annul.* "
    "rejet.* rechaz.* anulad.* отмен.* 作废 notvalid abgelehnt refus.* rejeit.* respint.* "
    "afgekeurd отклон.* 无效 無効"
)
SUMMARY = Words(
    "(grand|sub)?totals? sum(me)? mean average avg min(imum)? max(imum)? count std(dev)? "
    "gesamt mittelwert moyenne promedio итого среднее 合计 合計 平均值?"
)
_BRACKETED = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


def names_total(text: str) -> bool:
    """Whether a row's time has a word like Total in it."""
    return any(word in SUMMARY for word in re.findall(r"[^\W\d_]+", text))


def resembles(wanted: str, name: str) -> bool:
    """Whether `name` is `wanted` but for case, punctuation or a unit in brackets."""
    spellings = key(name), key(_BRACKETED.sub("", fold(name)))
    return wanted == name or (key(wanted) or None) in spellings


def find(wanted: str, names: Collection[str]) -> str | None:
    """The one name that `wanted` means."""
    if wanted in names:
        return wanted
    found = [name for name in names if fold(name) == fold(wanted)]
    found = found or [name for name in names if resembles(wanted, name)]
    if len(found) > 1:
        raise ValueError(f"{wanted!r} could be {listing(found)}: spell it as the file does.")
    return found[0] if found else None


def fits(pattern: str, name: str) -> bool:
    """Whether `name` fits a pattern with `*` in it."""
    return "*" in pattern and fnmatchcase(fold(name), fold(pattern).replace("[", "[[]"))


def unknown(source: str, option: str, wanted: str, names: Iterable[str]) -> ValueError:
    """The error for a name that a file does not have."""
    by_fold = {fold(name): name for name in names}
    nearest = difflib.get_close_matches(fold(wanted), by_fold, n=5, cutoff=0)
    return ValueError(
        f"{source} has nothing named {wanted!r} ({option}=); "
        f"the nearest names are {listing(by_fold[name] for name in nearest)}."
    )


def listing(names: Iterable[str], most: int = 8) -> str:
    """Some names, for a message."""
    shown = [repr(name[:80]) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return (", ".join(shown[:most]) or "none") + rest
