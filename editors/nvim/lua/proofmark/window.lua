-- Windows for the documents that the server writes.
local draw = require('proofmark.draw')
local rpc = require('proofmark.rpc')

local M = {}

---@class proofmark.Document
---@field title string
---@field language 'markdown'|'diff'|'log'
---@field text string
---@field follows? table The arguments for which proofmark.showTurn gives a receipt's newest text.

-- The receipts on show, by buffer.
---@type table<integer, table>
local following = {}

---@param buf integer
---@param text string
local function fill(buf, text)
  local lines = vim.split(text, '\r?\n', { trimempty = true })
  if vim.api.nvim_buf_is_valid(buf) and not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buf, 0, -1, true)) then
    vim.bo[buf].modifiable = true
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
    vim.bo[buf].modifiable = false
  end
end

---Brings the open receipts up to date.
---@param client? vim.lsp.Client None once the server has stopped.
function M.refresh(client)
  for buf, args in pairs(following) do
    if not vim.api.nvim_buf_is_valid(buf) then
      following[buf] = nil
    elseif not client then
      fill(buf, 'No receipt: the server has stopped.')
    else
      local params = { command = 'proofmark.showTurn', arguments = { vim.tbl_extend('keep', args, { ['return'] = true }) } }
      rpc.request(client, 'workspace/executeCommand', params, function(err, document)
        fill(buf, err and 'No receipt: ' .. err.message or document.text)
      end)
    end
  end
end

---@param buf integer
---@param title string
local function open_float(buf, title)
  local widest = vim.iter(vim.api.nvim_buf_get_lines(buf, 0, -1, true)):map(vim.api.nvim_strwidth):fold(40, math.max)
  local width = math.max(1, math.min(widest + 1, 100, vim.o.columns - 4))
  local win = vim.api.nvim_open_win(buf, true, {
    relative = 'editor',
    row = 0,
    col = 0,
    width = width,
    height = 1,
    style = 'minimal',
    border = 'rounded',
    title = ' ' .. title .. ' ',
  })
  vim.bo[buf].filetype = 'markdown'
  for _, badge in pairs(draw.badges) do
    vim.fn.matchadd(badge.group, ([[\V\^\%%(- \)\?\zs%s]]):format(badge.symbol))
  end
  vim.wo[win].wrap, vim.wo[win].linebreak = true, true
  vim.wo[win].conceallevel, vim.wo[win].concealcursor = 2, 'n'
  local height = math.max(1, math.min(vim.api.nvim_win_text_height(win, {}).all, vim.o.lines - 6))
  vim.api.nvim_win_set_config(win, {
    relative = 'editor',
    row = math.floor((vim.o.lines - height) / 2) - 2,
    col = math.floor((vim.o.columns - width) / 2) - 1,
    height = height,
  })
  vim.api.nvim_create_autocmd('WinLeave', {
    buffer = buf,
    once = true,
    callback = vim.schedule_wrap(function()
      if vim.api.nvim_win_is_valid(win) then
        vim.api.nvim_win_close(win, true)
      end
    end),
  })
end

---Opens Markdown in a float, and output or a diff in a split. `q` closes either.
---@param document proofmark.Document
function M.open(document)
  local buf = vim.api.nvim_create_buf(false, true)
  fill(buf, document.text)
  vim.bo[buf].bufhidden, following[buf] = 'wipe', document.follows
  if document.language == 'markdown' then
    open_float(buf, document.title)
  else
    local win = vim.api.nvim_open_win(buf, true, { split = 'below' })
    vim.wo[win][0].winbar = document.title:gsub('%%', '%%%%')
    vim.bo[buf].filetype = document.language
  end
  for _, key in ipairs({ 'q', '<Esc>' }) do
    vim.keymap.set('n', key, '<Cmd>close<CR>', { buffer = buf, nowait = true })
  end
end

return M
