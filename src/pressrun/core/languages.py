"""Languages by their codes: all of ISO 639-1, and the longer codes that networks offer."""

import re

from pressrun.core.errors import BadInput

_TABLE = """
aa Afar,ab Abkhaz,ae Avestan,af Afrikaans,ak Akan,am Amharic,an Aragonese,ar Arabic,as Assamese,ast Asturian
av Avaric,ay Aymara,az Azerbaijani,ba Bashkir,be Belarusian,bg Bulgarian,bi Bislama,bm Bambara,bn Bengali
bo Tibetan,br Breton,bs Bosnian,ca Catalan,ce Chechen,ch Chamorro,chr Cherokee,ckb Sorani,cnr Montenegrin
co Corsican,cr Cree,cs Czech,csb Kashubian,cu Church Slavonic,cv Chuvash,cy Welsh,da Danish,de German
dv Divehi,dz Dzongkha,ee Ewe,el Greek,en English,eo Esperanto,es Spanish,et Estonian,eu Basque,fa Persian
ff Fula,fi Finnish,fj Fijian,fo Faroese,fr French,fy Western Frisian,ga Irish,gd Scottish Gaelic,gl Galician
gn Guarani,gsw Swiss German,gu Gujarati,gv Manx,ha Hausa,he Hebrew,hi Hindi,ho Hiri Motu,hr Croatian
ht Haitian Creole,hu Hungarian,hy Armenian,hz Herero,ia Interlingua,id Indonesian,ie Interlingue,ig Igbo
ii Nuosu,ik Inupiaq,io Ido,is Icelandic,it Italian,iu Inuktitut,ja Japanese,jv Javanese,ka Georgian
kab Kabyle,kg Kongo,ki Kikuyu,kj Kwanyama,kk Kazakh,kl Greenlandic,km Khmer,kn Kannada,ko Korean,kr Kanuri
ks Kashmiri,ku Kurdish,kv Komi,kw Cornish,ky Kyrgyz,la Latin,lb Luxembourgish,lg Ganda,li Limburgish
ln Lingala,lo Lao,lt Lithuanian,lu Luba-Katanga,lv Latvian,mg Malagasy,mh Marshallese,mi Maori,mk Macedonian
ml Malayalam,mn Mongolian,mr Marathi,ms Malay,mt Maltese,my Burmese,na Nauru,nb Norwegian Bokmål
nd Northern Ndebele,nds Low German,ne Nepali,ng Ndonga,nl Dutch,nn Norwegian Nynorsk,no Norwegian
nr Southern Ndebele,nv Navajo,ny Chichewa,oc Occitan,oj Ojibwe,om Oromo,or Odia,os Ossetian,pa Punjabi
pi Pali,pl Polish,ps Pashto,pt Portuguese,qu Quechua,rm Romansh,rn Kirundi,ro Romanian,ru Russian
rw Kinyarwanda,sa Sanskrit,sc Sardinian,sco Scots,sd Sindhi,se Northern Sami,sg Sango,si Sinhala,sk Slovak
sl Slovenian,sm Samoan,sma Southern Sami,smj Lule Sami,sn Shona,so Somali,sq Albanian,sr Serbian,ss Swati
st Southern Sotho,su Sundanese,sv Swedish,sw Swahili,szl Silesian,ta Tamil,te Telugu,tg Tajik,th Thai
ti Tigrinya,tk Turkmen,tl Tagalog,tn Tswana,to Tongan,tok Toki Pona,tr Turkish,ts Tsonga,tt Tatar,tw Twi
ty Tahitian,ug Uyghur,uk Ukrainian,ur Urdu,uz Uzbek,ve Venda,vi Vietnamese,vo Volapük,wa Walloon,wo Wolof
xh Xhosa,yi Yiddish,yo Yoruba,za Zhuang,zgh Tamazight,zh Chinese,zu Zulu
"""
NAMES: dict[str, str] = dict(re.findall(r"([a-z]+) ([^,\n]+)", _TABLE))
_CODES = {name.casefold(): code for code, name in NAMES.items()}
_TAG = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|[0-9]{3}))?")


def parse_language(text: str) -> str:
    """The tag, such as `de` or `pt-BR`, of a tag in any spelling or of a language's English name."""
    spelled = text.strip().casefold()
    found = _TAG.fullmatch(_CODES.get(spelled) or spelled.replace("_", "-"))
    if not found or found[1] not in NAMES:
        raise BadInput(f"{text!r} is not a language. Write it like German, de or pt-BR.")
    return "-".join(filter(None, [found[1], (found[2] or "").title(), (found[3] or "").upper()]))


def language_name(tag: str) -> str:
    code, _, variety = tag.partition("-")
    return f"{NAMES[code]} ({variety})" if variety else NAMES[code]
