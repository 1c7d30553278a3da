-- Pastes `Cg==` over `{{ cert }}` in the file that it is given, applies kcheck's fix, and says what Neovim showed.

local function await(what, is_done)
  assert(vim.wait(60000, is_done, 20), "gave up waiting for " .. what)
end

vim.cmd("filetype on")
vim.cmd.edit(arg[1])
await("the server", function()
  return #vim.lsp.get_clients({ bufnr = 0, name = "kcheck" }) == 1
end)

vim.fn.setreg("a", "Cg==")
vim.fn.search("{{ cert }}")
vim.cmd('normal! vg_"ap')
await("a diagnostic", function()
  return #vim.diagnostic.get(0) > 0
end)
local shown = vim.diagnostic.get(0)[1]
assert(vim.bo.modified, "the file must not have been saved")

vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.isPreferred
  end,
})
await("the diagnostic to clear", function()
  return #vim.diagnostic.get(0) == 0
end)

local line = shown.lnum + 1
io.stdout:write(("%s at line %d, then none, with %s\n"):format(shown.code, line, vim.trim(vim.fn.getline(line))))
