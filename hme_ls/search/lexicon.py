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

# Words of everyday speech and of any request to a programmer, the endings of files, and digits.
# Sharing one with an entry says little, however few entries hold it. The list is model-written.
EVERYDAY_WORDS = """
    able above across actual actually add after again against ago ahead allow almost alone along
    already also although always another answer anything anyway app appear apply area argument
    around array ask available away back bad base basic because become before begin behind below
    best better between big bit both bottom break bring broken bug build button call cannot care
    case cause certain change check choose class clean clear click close code come command common
    complete consider continue cool copy correct couple cover create current cut data day decide
    default delete describe description detail different directly display done down drop during each
    early easy edit either else empty end enough entire error even ever every everything exact
    exactly example except exception exist exit expect explain extra fact fail fall far fast fatal
    feature feel few field file fill final find fine finish first five fix folder follow format four
    free full function further general generate get give go good great half hand handle happen hard
    head hello help here hey hi high hit hmm hold however idea implement import important improve
    info input inside instead issue item just keep kind know large last late later lead least leave
    left less let level like likely line list little load long look lot low main make many matter
    may maybe mean message method might mind miss module moment month more most move much must name
    near need never new next nice no none nope normal not note nothing now number object off often
    oh ok okay old once one only open option other otherwise out output outside over own page part
    pass past people per perfect pick place plain plan please pls plus point possible pretty
    previous print probably problem proceed project proper put question quick quite rather read
    ready real really remove rename replace rest result return right run said same save say script
    second section see seem sense set setting several short show side simple simplify since single
    size small something sometimes soon sorry sort sound source start stay step still stop string
    stuff such suggest summarize summary support sure system table take talk task tell test text
    thank thanks thing think though three through thx time title today together too tool top
    traceback try turn two type under understand until up update use useful user usual value
    variable version very via view want warning way week well whatever whether while whole within
    without word work write wrong yeah year yep yes yesterday yet
    cpp cs jsx md mjs py rb rs sh ts tsx txt yml 0 1 2 3 4 5 6 7 8 9
    一下 一些 一样 一直 一起 一点 一次 一条 一份 一种 一列 上面 下面 不是 不对 不要 不能 不用
    不行 不同 东西 两个 之前 之后 主要 事情 以后 以前 任何 但是 使用 修改 内容 其他 写个 出来
    出现 分别 刚才 功能 加上 加个 加一 区别 可以 可能 同时 名字 后面 告诉 因为 地方 好像 如果
    完成 实现 对应 工作 已经 帮忙 应该 开始 当前 怎么 情况 意思 感觉 或者 所以 所有 换成 按照
    支持 改成 改一 改下 文件 新的 方式 方法 时候 时间 明白 显示 更好 最后 有没 没有 没问 然后
    现在 用户 直接 看下 看看 看一 知道 确认 等一 简单 继续 结果 给出 而且 能不 自己 要求 觉得
    解释 试一 试试 再试 谢谢 起来 还是 还有 这个 这样 进行 通过 那个 部分 里面 问题 需要 顺便
    代码 函数 添加 删除 删掉 运行 脚本 页面 项目 数据 输出 生成 检查 错误 测试 命令 处理 设置
"""
