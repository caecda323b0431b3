"""Month and weekday names in the EU's languages, Norwegian, Russian, Ukrainian and Turkish.

Names are listed without accents. The tests check them against CLDR, with Babel.
"""

from __future__ import annotations

import unicodedata
from functools import cache, lru_cache

_MONTHS = (
    "january januar janner jannar janvier enero gennaio janeiro januari jaanuar janvaris ianuarie"
    " styczen stycznia leden ledna sijecanj sijecnja sausis sausio tammikuu eanair ocak i"
    " январь януари січень січня ιανουαριος",
    "february februar fevrier febrero febbraio fevereiro februari veebruar februarie frar feabhra"
    " luty lutego lutym unor unora veljaca vasaris helmikuu subat ii"
    " февраль февруари лютии лютого φεβρουαριος",
    "march mar marz maerz mrz mars marzo marzu marco maart mrt marts marta marec marzec marca marcu"
    " martie marcius brezen brezna ozujak ozujka kovas kovo maaliskuu iii"
    " марта марте березень березня μαρτιος",
    "april avril abril aprile aprill aprilis aprilie aibrean kwiecien kwietnia duben dubna travanj"
    " travnja balandis huhtikuu nisan iv апрель април квітень квітня απριλιος",
    "may mai mayo maggio maio mei maj maja majus maijs maija mejju bealtaine kveten kvetna svibanj"
    " svibnja geguze toukokuu mayis v маи мая мае травень травня μαιος μαιου",
    "june juni juin junio giugno junho juuni junij junius juna iunie gunju meitheamh czerwiec"
    " czerwca cerven cervna cvn lipanj lipnja birzelis kesakuu haziran vi"
    " июнь июня июне юни червень червня ιουνιος",
    "july juli juillet julio luglio julho juuli julij julius jula iulie lulju iuil lip lipiec lipca"
    " cervenec cervence cvc srpanj srpnja liepa liepos heinakuu temmuz vii"
    " июль июля июле юли липень липня ιουλιος",
    "august aout agosto augustus augusti augusztus avgust awwissu lunasa sierpien sierpnia srp"
    " srpen srpna kolovoz rugpjutis elokuu agustos viii август серпень серпня αυγουστος",
    "september septembre septiembre setiembre settembre setembro septembrie szeptember mean mfomh"
    " wrzesien wrzesnia zari rujan rujna rugsejis syyskuu eylul ix"
    " сентябрь сен септември вересень вересня σεπτεμβριος",
    "october oktober octobre octubre ottobre outubro oktoober octombrie ottubru deireadh dfomh"
    " pazdziernika rijen rijna spalis spalio lokakuu ekim x"
    " октябрь октомври жовтень жовтня οκτωβριος",
    "november novembre noviembre novembro noiembrie samhain listopada studenoga lapkritis"
    " marraskuu kasim xi ноябрь ноември листопада νοεμβριος",
    "december dezember decembre diciembre dicembre dezembro desember detsember decembrie nollaig"
    " grudzien grudnia prosinec prosince prosinac gruodis joulukuu aralik xii"
    " декабрь декември грудень грудня δεκεμβριος",
)
# Polish or Czech names that are another month in Croatian.
CROATIAN = {"lip": 6, "srp": 7, "lis": 10, "listopad": 10, "listopada": 10}
_WEEKDAYS = """monday tuesday wednesday thursday friday saturday sunday weds montag dienstag
    mittwoch donnerstag freitag samstag sonnabend sonntag lundi mardi mercredi jeudi vendredi samedi
    dimanche lunes martes miercoles jueves viernes sabado domingo lunedi martedi mercoledi giovedi
    venerdi sabato domenica segunda terca quarta quinta sexta feira maandag dinsdag woensdag
    donderdag vrijdag zaterdag zondag mandagen tisdagen onsdagen torsdagen fredagen lordagen
    sondagen tirsdag lørdag søndag maanantaina tiistaina keskiviikkona torstaina perjantaina
    lauantaina sunnuntaina esmaspaev teisipaev kolmapaev neljapaev reede laupaev puhapaev pirmdiena
    otrdiena tresdiena ceturtdiena piektdiena sestdiena svetdiena pirmadienis antradienis
    treciadienis ketvirtadienis penktadienis sestadienis sekmadienis pr kt pn sk poniedziałek wtorek
    sroda czwartek piatek sobota niedziela pt pondeli utery streda ctvrtek patek nedele ct pondelok
    utorok stvrtok piatok nedela ponedeljek torek sreda cetrtek petek nedelja ponedjeljak utorak
    srijeda cetvrtak petak subota nedjelja hetfo kedd szerda csutortok pentek szombat vasarnap luni
    marti miercuri joi vineri sambata duminica luain luan mairt ceadaoin deardaoin haoine aoine
    sathairn domhnaigh it tnejn tlieta erbgħa ħamis gimgħa is sibt ħadd pazartesi sali carsamba
    persembe cumartesi pzt cmt понедельник вторник среда четверг пятница суббота воскресенье пн чт
    пт сб вс нд понеделник сряда четвъртък петък събота неделя понеділок вівторок середа пятниця
    субота неділя δευτερα τριτη τεταρτη πεμπτη παρασκευη σαββατο κυριακη"""
_SHORTEST_STEM = 5


def unaccented(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    bare = "".join(c for c in letters if not unicodedata.combining(c))
    return unicodedata.normalize("NFC", bare)  # Korean syllables go together again


@lru_cache(maxsize=1024)
def month_number(word: str) -> int | None:
    """The month of a name, of a short form that means one month ("jui" does not), or of a stem."""
    name = next(iter(unaccented(word).split()), "")
    stems = [name[:-cut] for cut in (1, 2, 3) if len(name) - cut >= _SHORTEST_STEM]
    return next(filter(None, map(_months().get, (name, *stems))), None)


def is_weekday(word: str) -> bool:
    """Whether an unaccented word is a weekday's name, or its start."""
    return word in _weekdays()


@cache
def _months() -> dict[str, int]:
    rows = enumerate(_MONTHS, 1)
    names = {name: number for number, row in rows for name in unaccented(row).split()}
    starts: dict[str, set[int]] = {}
    for name, number in names.items():
        for length in range(3, len(name)):
            starts.setdefault(name[:length], set()).add(number)
    return {**{start: min(found) for start, found in starts.items() if len(found) == 1}, **names}


@cache
def _weekdays() -> frozenset[str]:
    names = unaccented(_WEEKDAYS).split()
    return frozenset(name[:length] for name in names for length in range(2, len(name) + 1))
