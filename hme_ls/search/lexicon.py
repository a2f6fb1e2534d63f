"""What search knows about particular languages: words of little meaning, and other spellings."""

_STOP_WORDS = """
    a about am an and any are as at be been being but by can could d did do does doing for from
    had has have having he her hers him his how i if in into is it its ll m me my of on or our re
    s she should so some t than that the their them then there these they this those to us ve was
    we were what when where which who whom whose why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# Question words and particles, Chinese and then Japanese. A longer one goes before its start.
_UNSPACED_STOP_WORDS = """
    为什么 什么 怎么样 怎么 怎样 如何 哪些 哪里 多少 一个
    的 了 是 在 和 与 及 或 我 你 他 她 它 们 这 那 吗 呢 吧 啊 呀 么 也 都 就 很 把 被 哪
    です ます した する の は を が に で と も
"""
UNSPACED_STOP_WORDS = _UNSPACED_STOP_WORDS.split()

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
# Programmers' short forms that have one meaning.
_ABBREVIATED = """
    application app apps, argument arg args, attribute attr attrs, authentication auth,
    boolean bool, character char chars, column col cols, command cmd, configuration config configs,
    database db, dependency dep deps, dictionary dict dicts, directory dir dirs,
    documentation docs, environment env envs, error err, function func fn, image img, index idx,
    information info, integer int ints, javascript js, length len,
    library lib libs, maximum max, message msg, number num, object obj, package pkg,
    parameter param params, postgresql postgres, production prod, repository repo repos,
    source src, string str, temporary tmp, variable var vars
"""
BASE_FORMS = {
    form: base
    for base, *forms in map(str.split, f"{_IRREGULAR},{_ABBREVIATED}".split(","))
    for form in forms
}
