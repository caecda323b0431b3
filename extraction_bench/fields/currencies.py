"""Currency codes, signs and names, and which of them can mean the same money."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

CODES = frozenset(
    """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP
    BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL
    GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF
    KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR
    MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG
    SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS
    VES VND VUV WST XAF XCD XOF XPF YER ZAR ZMW ZWL""".split()  # noqa: SIM905
)
# A sign that several currencies share stands for itself.
_SHARED = {
    "$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP BRL UYU DOP JMD TTD BBD BSD BMD BZD BND FJD"
    " GYD KYD LRD NAD SBD SRD XCD",
    "£": "GBP EGP GIP FKP SHP",
    "¥": "JPY CNY",
    "kr": "SEK NOK DKK ISK",
    "Rs": "INR PKR LKR NPR MUR SCR",
}
_MAY_BE = {sign: frozenset(codes.split()) for sign, codes in _SHARED.items()}
_SPELLINGS = {
    "$": "$,dollar,dollars",
    "£": "£,pound,pounds",
    "¥": "¥",
    "kr": "kr,kroner,kronor",
    "Rs": "rs,₨,rupee,rupees",
    "USD": "us$,us $,u.s.$,$us,us dollars,u.s. dollars",
    "CAD": "c$,ca$,can$",
    "AUD": "a$,au$",
    "NZD": "nz$",
    "SGD": "s$,sg$",
    "HKD": "hk$",
    "TWD": "nt$",
    "MXN": "mx$",
    "BRL": "r$",
    "EUR": "€,euro,euros",
    "GBP": "pounds sterling,sterling",
    "CHF": "fr,sfr",
    "JPY": "円,yen,jp¥",
    "CNY": "元,rmb,yuan,cn¥",
    "INR": "₹",
    "MYR": "rm",
    "IDR": "rp",
    "ZAR": "r",
    "KRW": "₩,원",
    "RUB": "₽,руб",
    "UAH": "₴,грн",
    "TRY": "₺,tl",
    "ILS": "₪",
    "VND": "₫",
    "THB": "฿",
    "PHP": "₱",
    "NGN": "₦",
    "PLN": "zł",
    "CZK": "kč",
    "HUF": "ft",
    "RON": "lei",
}
_MEANING = {word: meaning for meaning, words in _SPELLINGS.items() for word in words.split(",")}
# The shape of a mark. Whether it is one is for `currency` to say.
MARK = (
    r"(?:(?i:u\.?s\.? ?(?:\$|dollars)|pounds sterling|\$us\b)|[A-Za-z]{0,3}[$¥]|[£€₠-₿฿円元원]"
    r"|[^\W\d_]{1,8}\.?)"
)


def currency(mark: str) -> str | None:
    """The code, or the shared sign, that a mark stands for."""
    mark = mark.strip().removesuffix(".")
    code = mark.upper().removesuffix("$")
    return _MEANING.get(mark.lower()) or (code if code in CODES else None)


def printed_currency(mark: str) -> str | None:
    """As `currency`, in running text, where "all" and "try" are only words."""
    is_word = mark.rstrip(".").upper() in CODES and not mark.isupper()
    return None if is_word else currency(mark)


def compatible(a: str | None, b: str | None) -> bool:
    if a is None or b is None or a == b:
        return True
    return a in _MAY_BE.get(b, ()) or b in _MAY_BE.get(a, ())


def mentions(code: str, text: str) -> Iterator[tuple[int, int]]:
    """The signs and names in a text that can mean a currency, if `code` is one."""
    if code in CODES:
        for mark in _marks().finditer(text):
            found = printed_currency(mark[0])
            if found and compatible(found, code):
                yield mark.span()


@cache
def _marks() -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![^\W\d_])|(?=\W)){MARK}(?:(?<=\W)|(?![^\W\d_]))")
