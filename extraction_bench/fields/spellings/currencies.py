"""Currency codes, signs and names, and which of them can mean the same money.

Codes follow ISO 4217. Signs and minor units follow CLDR, which the tests check with Babel.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from extraction_bench.fields.spellings.once import once

CODES = frozenset(
    """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP
    BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL
    GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF
    KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR
    MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG
    SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS
    VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG ZWL""".split()  # noqa: SIM905
)
# Prices in these have no decimals.
WHOLE = frozenset(
    """AFN ALL BIF CLP COP DJF GNF HUF IDR IRR ISK JPY KMF KPW KRW LAK LBP MGA MMK PYG RWF SOS SYP
    UGX VND VUV XAF XOF XPF YER""".split()  # noqa: SIM905
)
# Those whose home countries write 5,000 for five thousand.
WITH_DECIMAL_POINT = frozenset(
    """$ £ ¥ Rs C$ USD GBP CAD AUD NZD SGD HKD TWD MXN CNY INR MYR PHP THB ILS NGN KES
    AED SAR""".split()  # noqa: SIM905
)
# A sign or name that several currencies share stands for itself.
_SHARED = {
    "$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP BRL UYU DOP JMD TTD BBD BSD BMD BZD BND FJD"
    " GYD KYD LRD NAD SBD SRD XCD CUP",
    "C$": "CAD NIO",
    "£": "GBP EGP GIP FKP SHP SSP",
    "¥": "JPY CNY",
    "元": "CNY TWD HKD MOP",
    "kr": "SEK NOK DKK ISK",
    "Rs": "INR PKR LKR NPR MUR SCR",
    "K": "MMK PGK ZMW",
    "L": "HNL MDL",
    "SR": "SCR SAR",
    "lei": "RON MDL",
    "руб": "RUB BYN",
    "ریال": "IRR SAR QAR OMR YER",
    "dirhams": "AED MAD",
    "francs": "CHF XAF XOF XPF CDF BIF DJF GNF KMF RWF",
    "pesos": "MXN ARS CLP COP UYU DOP CUP PHP",
}
_MAY_BE = {sign: frozenset(codes.split()) for sign, codes in _SHARED.items()}
# Each currency, then its spellings in any case and without a last point.
_SPELLINGS = """$=$,dollar,dollars,dólares; £=£,pound,pounds; ¥=¥; C$=c$; 元=元; lei=lei,leu;
    kr=kr,kroner,kronor,kronur; Rs=rs,₨,rupee,rupees; руб=руб,р,рубль,рубля,рублей,rubles,roubles;
    ریال=ریال,ريال,riyals,rials; dirhams=dirham,dirhams,dh,dhs; francs=franc,francs;
    pesos=peso,pesos; EUR=€,euro,euros,евро,євро,ευρώ,欧元;
    USD=us$,us $,u.s.$,u.s. $,$us,$ us,u$s,us dollar,us dollars,u.s. dollar,u.s. dollars,us-dollar,
    united states dollars,美元; CAD=ca$,can$,cdn$,$ca,$ ca,canadian dollars;
    AUD=a$,au$,$au,$ au,australian dollars; GBP=pounds sterling,sterling,british pounds;
    CHF=fr,sfr,franken,swiss francs; JPY=円,yen,jp¥,日元; CNY=rmb,yuan,renminbi,cn¥,人民币;
    AED=د.إ; AFN=؋; ALL=lekë; AMD=֏; AOA=kz; AWG=afl; AZN=₼; BDT=৳,tk,taka; BGN=лв,лева,leva;
    BHD=د.ب; BIF=fbu; BOB=bs; BRL=r$,reais; CRC=₡; CZK=kč,kc,korun; DJF=fdj; DOP=rd$; DZD=د.ج;
    EGP=ج.م,e£; ERN=nfk; ETB=ብር,birr; GEL=₾; GHS=gh₵,₵; HKD=hk$,港元; HRK=kn,kuna; HUF=ft,forint;
    IDR=rp,rupiah; ILS=₪,nis,shekels; INR=₹; IQD=د.ع; JOD=د.أ; KES=ksh,kshs; KGS=сом; KHR=៛;
    KRW=₩,원,won; KWD=د.ك; KZT=₸,тг,тенге; LAK=₭; LBP=ل.ل; LKR=රු; LYD=د.ل; MAD=د.م; MKD=ден;
    MNT=₮; MOP=mop$; MRU=أ.م; MVR=ރ; MXN=mx$,mex$; MYR=rm,ringgit; MZN=mtn; NAD=n$; NGN=₦,naira;
    NPR=नेरू; NZD=nz$; OMR=ر.ع; PAB=b/; PEN=s/,soles; PHP=₱; PLN=zł,zl,zloty,złoty,złote,złotych;
    PYG=₲,gs; QAR=ر.ق; RSD=дин,din; RUB=₽; SAR=ر.س; SDG=ج.س; SGD=s$,sg$; SYP=ل.س;
    THB=฿,baht,บาท; TND=د.ت; TOP=t$; TRY=₺,tl; TWD=nt$,新台幣; TZS=tsh; UAH=₴,грн,гривень; UGX=ush;
    UZS=сўм,сум,soʻm; VES=bs.s; VND=₫,đ,vnđ,đồng,dong; WST=ws$; XAF=fcfa; XCD=ec$; XOF=f cfa;
    XPF=fcfp,cfpf; YER=ر.ي; ZAR=r,rand"""
# Signs that in another case, or in running text, are words, units or the start of a code.
_LETTERS = """BAM=KM,КМ; BTN=Nu; BWP=P; BYN=Br; CDF=FC; DZD=DA; GMD=D; GNF=FG; GTQ=Q; HTG=G; K=K;
    KMF=CF; KWD=KD; L=L; LSL=M; MGA=Ar; MWK=MK; RWF=RF; SLE=Le; SOS=S; SR=SR; STN=Db; SZL=E;
    TND=DT; VUV=VT; XCG=Cg"""
_WORDS = ("ft", "won", "din", "DIN", "soles", "kn", "kN", "bs", "gs")


def _meanings(table: str) -> dict[str, str]:
    rows = (row.strip().split("=") for row in table.split(";"))
    return {word.strip(): meaning for meaning, words in rows for word in words.split(",")}


_MEANING, _MEANING_OF_LETTERS = _meanings(_SPELLINGS), _meanings(_LETTERS)
# The shape of a mark in running text. Whether it is one is for `currency` to say.
MARK = (
    r"(?:(?i:u\.?s\.?[ -]?(?:\$|dollars?)|(?:united states|canadian|australian) dollars"
    r"|pounds sterling|\$us\b)|[SB]/\.?|[A-Za-z]{0,3}[$¥₵]|[£€₠-₿฿֏؋৳៛円元원]|[^\W\d_]{1,8}\.?)"
)


def currency(mark: str) -> str | None:
    """The code, or the shared sign, that a mark stands for."""
    mark = mark.strip().removesuffix(".")
    code = mark.upper().rstrip("$")
    known = _MEANING.get(mark.lower()) or _MEANING_OF_LETTERS.get(mark)
    return known or (code if code in CODES else None)


def printed_currency(mark: str) -> str | None:
    """As `currency`, in running text, where "all", "try" and "Le" are only words."""
    word = mark.rstrip(".")
    if word in _MEANING_OF_LETTERS or word in _WORDS:
        return None
    return None if word.upper() in CODES and not word.isupper() else currency(mark)


def compatible(a: str | None, b: str | None) -> bool:
    if a is None or b is None or a == b:
        return True
    return not _MAY_BE.get(a, {a}).isdisjoint(_MAY_BE.get(b, {b}))


def agreed(marks: Sequence[str]) -> str | None:
    """The most exact of several currencies. None if there are none, or two differ."""
    exact = min(marks, key=lambda mark: len(_MAY_BE.get(mark, ())), default=None)
    return exact if all(compatible(exact, mark) for mark in marks) else None


def mentions(code: str, text: str) -> Iterator[tuple[int, int]]:
    """The signs and names in a text that can mean a currency, if `code` is one."""
    if code in CODES:
        for mark in _marks().finditer(text):
            found = printed_currency(mark[0])
            if found and compatible(found, code):
                yield mark.span()


@once
def _marks() -> re.Pattern[str]:
    return re.compile(rf"[円元원]|(?:(?<![^\W\d_])|(?=\W)){MARK}(?:(?<=\W)|(?![^\W\d_]))")
