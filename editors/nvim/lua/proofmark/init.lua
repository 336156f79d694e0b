-- Proofmark's badges in Neovim. `proofmark lsp` computes all that is shown here.
local M = {}

---Changes the options. The plugin works without this call.
---@param options? proofmark.Options
function M.setup(options)
  vim.g.proofmark = options
end

---The status of the current buffer's workspace, once the server has sent it.
---@return proofmark.Status?
function M.status()
  return require('proofmark.status').of(vim.api.nvim_get_current_buf())
end

---The branch's badge for a status line, such as "Proofmark: ✓ Verified · 41 tests · 2 to review".
---@return string
function M.statusline()
  local status = M.status()
  return status and status.summary or ''
end

return M
