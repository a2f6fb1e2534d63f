"""Words of software work that say the same, in English and Chinese.

People ask in one language about what an agent wrote down in the other, or in another word.
"""

import re
from itertools import permutations, zip_longest

from hme_ls.search import tokens
from hme_ls.search.lexicon import EVERYDAY_WORDS
from hme_ls.search.term_hashes import code

# Commas part the meanings. The list is model-written.
_MEANINGS = """
    add append 添加 增加 新增, remove delete erase 删除 移除, create make 创建 新建 建立,
    change modify edit 修改 更改 编辑, update 更新, upgrade 升级, replace 替换, rename 重命名,
    copy 复制 拷贝, move 移动, save 保存, store 存储 储存, load 加载 载入, read 读取, write 写入,
    open 打开, close 关闭, start launch 启动 开始, stop 停止, restart reboot 重启, pause 暂停,
    kill terminate 终止, exit quit 退出, cancel 取消, run execute 运行 执行, call invoke 调用,
    return 返回, get fetch retrieve 获取, set 设置 设定, reset 重置, enable 启用 开启,
    disable 禁用, show display 显示 展示, print 打印, view 查看, list 列出 列表, hide 隐藏,
    find search 查找 搜索, query 查询, filter 过滤 筛选, sort 排序, match 匹配, compare 比较,
    check verify validate 检查 验证 校验, test 测试, debug 调试, fix repair 修复, review 审查 评审,
    build 构建, compile 编译, generate 生成, convert transform 转换, parse 解析, format 格式,
    install 安装, uninstall 卸载, deploy 部署, release publish 发布 上线, rollback revert 回滚,
    restore recover 恢复 还原, undo 撤销, backup 备份, migrate 迁移, sync synchronize 同步,
    import 导入, export 导出, upload 上传, download 下载, send 发送, receive 接收, forward 转发,
    connect 连接, disconnect 断开, listen 监听, monitor watch 监控 监视, mount 挂载, scan 扫描,
    compress 压缩, extract 提取 解压, encrypt 加密, decrypt 解密, encode 编码, decode 解码,
    merge combine 合并, split 拆分 分割, commit 提交, push 推送, pull 拉取, clone 克隆,
    rebase 变基, switch 切换, select choose 选择, skip 跳过, ignore 忽略, exclude 排除,
    include contain 包含 包括, allow permit 允许, forbid deny 禁止 拒绝, avoid 避免, wait 等待,
    retry 重试, repeat duplicate 重复, clean clear 清理 清除 清空, initialize init 初始化,
    register 注册, login 登录, logout 注销, insert 插入, overwrite 覆盖, refresh 刷新,
    refactor 重构, optimize 优化, analyze analysis 分析, calculate compute 计算, count 统计 计数,
    manage 管理, handle 处理, specify 指定, define 定义, implement 实现, support 支持,
    require need 需要, prefer 偏好 喜欢, translate 翻译, render 渲染, redirect 重定向,
    serialize 序列化, schedule 调度, trigger 触发, notify notification 通知, confirm 确认,
    answer reply 回答 回复, explain 解释, record 记录, trace track 跟踪 追踪, access 访问,

    file 文件, directory folder 目录 文件夹, path 路径, link 链接, name 名称 名字, text 文本,
    content 内容, archive 归档 存档, disk 磁盘 硬盘, partition 分区, device 设备, driver 驱动,
    memory 内存 记忆, cache 缓存, buffer 缓冲, process 进程, thread 线程, task job 任务 作业,
    queue 队列, signal 信号, kernel 内核, system 系统, platform 平台, environment 环境,
    terminal 终端, console 控制台, command 命令, script 脚本, program 程序, application 应用,
    software 软件, hardware 硬件, tool 工具, plugin extension 插件 扩展, editor 编辑器,
    browser 浏览器, window 窗口, screen 屏幕, page 页面, button 按钮, menu 菜单, font 字体,
    color colour 颜色, theme 主题, style 样式 风格, image picture 图片 图像, image 镜像,
    video 视频, audio 音频, keyboard 键盘, shortcut 快捷键, component 组件, template 模板,
    frontend 前端, backend 后端, framework 框架, architecture 架构, design 设计, project 项目,
    workspace 工作区, repository 仓库, branch 分支, tag label 标签, version 版本, patch 补丁,
    conflict 冲突, diff difference 差异, history 历史, code 代码, source 源码, module 模块,
    package 软件包 打包, dependency 依赖, function 函数, method 方法, object 对象, instance 实例,
    interface api 接口, variable 变量, constant 常量, argument parameter 参数, option flag 选项,
    attribute property 属性, field 字段, type 类型, string 字符串, character 字符, byte 字节,
    integer 整数, number 数字 数量, array 数组, dictionary 字典, pointer 指针, loop 循环,
    recursive 递归, regex 正则, expression 表达式, syntax 语法, comment 注释, indent 缩进,
    space whitespace 空格, newline 换行, prefix 前缀, suffix 后缀, callback 回调, hook 钩子,
    event 事件, input 输入, output 输出, result 结果, data 数据, database 数据库, table 表格,
    index 索引, transaction 事务, model 模型, configuration configure 配置,
    documentation document 文档, manual 手册, help 帮助, example 示例 例子, report 报告,
    log 日志, error 错误 报错, exception 异常, warning 警告, bug defect 缺陷, problem issue 问题,
    fail failure 失败, succeed success 成功, crash 崩溃, timeout 超时, leak 泄漏 泄露,
    deadlock 死锁, lock 锁定, concurrent 并发, parallel 并行, async asynchronous 异步,
    performance 性能, speed 速度, latency delay 延迟, limit 限制 上限, size 大小, length 长度,
    status state 状态, mode 模式, rule 规则, policy strategy 策略, convention 约定 规范,
    step 步骤, workflow 流程 工作流, pipeline 流水线, feature 功能 特性, reason cause 原因,
    coverage 覆盖率, assert 断言, unit 单元, integration 集成, production 生产, development 开发,
    staging 预发, container 容器, cluster 集群, node 节点, service 服务, server 服务器,
    client 客户端, host 主机, daemon 守护, background 后台, network 网络, port 端口,
    address 地址, domain 域名, url 网址, website 网站, proxy 代理, gateway 网关, route 路由,
    firewall 防火墙, protocol 协议, request 请求, response 响应, session 会话, message 消息,
    email mail 邮件 邮箱, information 信息, resource 资源, user 用户, account 账号 账户,
    administrator admin 管理员, team 团队, role 角色, owner 所有者 负责人, permission 权限,
    authentication 认证 鉴权, password 密码, key 密钥, token 令牌,
    credential 凭据 凭证, certificate 证书, signature 签名, hash 哈希, security 安全,
    vulnerability 漏洞, license 许可证, snapshot 快照, order 订单 顺序, payment 支付,
    time 时间, date 日期, timezone 时区, timestamp 时间戳, minute 分钟, hour 小时, daily 每天,
    weekly 每周, monday 周一, tuesday 周二, wednesday 周三, thursday 周四, friday 周五,
    language 语言, chinese 中文, english 英文 英语,

    default 默认, current 当前, latest newest 最新, recent 最近, all 所有 全部, multiple 多个,
    local 本地, remote 远程, global 全局, temporary 临时, automatic 自动, manually 手动,
    force 强制, interactive 交互, verbose detail 详细, concise brief 简洁 简短, random 随机,
    maximum 最大, minimum 最小, available 可用, invalid 无效, missing 缺少 缺失 丢失,
    expire 过期, deprecated 弃用 废弃, compatible 兼容, standard 标准,
    virtual 虚拟, binary 二进制, static 静态, dynamic 动态, public 公开, private 私有, readonly 只读
"""


def related(codes: list[int]) -> list[int]:
    """The terms that can stand for those of a text. The 数据 in 数据库 does not mean "data"."""
    return [
        other
        for term, following in zip_longest(codes, codes[1:])
        if term in RELATED and (term, following) not in _LONGER_WORDS
        for other in RELATED[term].values()
    ]


def _terms(text: str) -> list[tokens.Term]:
    return [(term, kind) for term, kind in tokens.terms(text) if kind < tokens.PREFIX]


def _term(word: str) -> tokens.Term:
    """A word's stem, or its last two characters, which tell 数据库 from 数据."""
    return _terms(word)[-1]


def _relate() -> dict[int, dict[str, int]]:
    by_code: dict[int, dict[str, int]] = {}
    for meaning in _MEANINGS.split(","):
        words = dict(map(_term, meaning.split()))
        for (term, kind), (other, other_kind) in permutations(words.items(), 2):
            relation = tokens.SYNONYM if kind == other_kind else tokens.TRANSLATION
            by_code.setdefault(code(term) | kind, {})[other] = code(other) | relation
    return by_code


RELATED = _relate()
"""For the code of a term, the terms that can stand for it, with their codes."""

_LONGER_WORDS = {
    tuple(code(term) | kind for term, kind in _terms(word))
    for word in re.findall(r"[^\0-\x7f]{3}", _MEANINGS)
}
"""The codes of the two terms in each Chinese word of three characters."""

EVERYDAY = {code(term) for term, _ in _terms(EVERYDAY_WORDS)}
"""The codes of the everyday words."""
