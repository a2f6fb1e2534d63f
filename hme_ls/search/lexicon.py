"""What search knows about particular languages: words of little meaning and irregular forms."""

_STOP_WORDS = """
    a about am an and any are as at be been being but by can could d did do does doing for from
    had has have having he her hers him his how i if in into is it its ll m me my of on or our re
    s she should so some t than that the their them then there these they this those to us ve was
    we were what when where which who whom whose why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# Chinese, then Japanese, particles and pronouns.
STOP_CHARACTERS = frozenset(
    "的了是在和与及或我你他她它们这那吗呢吧啊呀么也都就很把被哪のはをがにでとも"
)
UNSPACED_STOP_WORDS = (
    "为什么",
    "什么",
    "怎么样",
    "怎么",
    "怎样",
    "如何",
    "哪些",
    "哪里",
    "多少",
    "一个",
)

# A stemmer only strips endings. Forms that are also common nouns ("left", "bit") are not listed.
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn,
    drive drove driven, eat ate eaten, fall fell fallen, feel felt, find found, fly flew flown,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone,
    grow grew grown, hear heard, hide hid hidden, hold held, index indices, keep kept,
    know knew known, lose lost, make made, man men, mean meant, meet met, pay paid, person people,
    rebuild rebuilt, rewrite rewrote rewritten, run ran, say said, see saw seen, sell sold,
    send sent, show shown, sleep slept, speak spoke spoken, spend spent, stand stood,
    take took taken, teach taught, tell told, think thought, throw threw thrown,
    understand understood, wear wore worn, woman women, write wrote written
"""
BASE_FORMS = {
    form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms
}
