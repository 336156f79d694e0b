-- What needs review, as a quickfix list that stays current.
local M = {}

-- The id of each workspace's list.
---@type table<string, integer>
local lists = {}

---@param item proofmark.ReviewItem
---@return string
function M.text(item)
  return item.title .. (item.detail and ': ' .. item.detail or '')
end

---@param status proofmark.Status
---@return table[]
local function entries(status)
  return vim.tbl_map(function(item)
    local file = item.path and vim.fs.joinpath(status.root, item.path)
    return { filename = file, lnum = item.line, text = M.text(item), type = item.kind == 'failure' and 'E' or 'W' }
  end, status.review)
end

---@param status proofmark.Status
function M.open(status)
  vim.fn.setqflist({}, ' ', { title = 'Proofmark: needs review', items = entries(status) })
  lists[status.root] = vim.fn.getqflist({ id = 0 }).id
  vim.cmd('botright copen')
end

---Rewrites the workspace's list, if Neovim still has it, and keeps the place in it.
---@param status proofmark.Status
function M.refresh(status)
  local list = lists[status.root] and vim.fn.getqflist({ id = lists[status.root], idx = 0 })
  if list and list.id ~= 0 then
    local items = entries(status)
    vim.fn.setqflist({}, 'r', { id = list.id, items = items, idx = math.min(list.idx, #items) })
  end
end

return M
