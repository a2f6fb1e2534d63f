-- A sitting in Neovim, set up by the lines in docs/editors.md. Any failure ends it with status 1.

local function wait(what, condition)
  assert(vim.wait(60000, condition, 10), "never happened: " .. what)
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

local function shows(part)
  return function() return text():find(part, 1, true) ~= nil end
end

local function act(at, title)
  assert(vim.fn.search(at, "cw") > 0, at)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action) return vim.startswith(action.title, title) end,
  })
end

local messages = {}
vim.notify = function(message) table.insert(messages, message) end

vim.cmd.edit(".dsh/hme/MEMORY.md")
local core = vim.api.nvim_get_current_buf()

wait("a diagnostic", function() return #vim.diagnostic.get(0) == 1 end)
local found = vim.diagnostic.get(0)[1]
local marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})
assert(found.code == "broken-link" and marked[1] == "[[deploy-stps|步骤]]", vim.inspect(found))

act("stps", "Link to")
wait("the fix", shows("部署😀 [[deploy-steps|步骤]] §"))
wait("no diagnostic", function() return #vim.diagnostic.get(0) == 0 end)

vim.lsp.buf.hover()
wait("a hover", function() return vim.b.lsp_floating_preview ~= nil end)
assert(vim.api.nvim_buf_call(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview), shows("Migrate")))

act("legacy", "Archive under lessons")
wait("a refusal", function() return table.concat(messages):find("Save it first") ~= nil end)
vim.cmd.write()
act("legacy", "Archive under lessons")
wait("the archived fact to go", function() return not shows("legacy")() end)

vim.system({ "hme-ls", "add", "Backups follow [[backup-plan]]" })
wait("another client's fact", shows("Backups follow"))
wait("its diagnostic", function() return #vim.diagnostic.get(0) == 1 end)

vim.fn.search("deploy-steps", "w")
vim.lsp.buf.rename("release")
wait("the rename", function() return vim.api.nvim_buf_call(core, shows("[[release|步骤]]")) end)
vim.cmd.wall()
