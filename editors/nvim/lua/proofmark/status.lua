-- The newest status of each workspace. The types mirror the Go package `protocol`.
local M = {}

---@alias proofmark.Badge 'verified'|'unverified'|'failed'|'not_applicable'

---@class proofmark.Receipt
---@field session? string
---@field client? string
---@field turn? integer
---@field prompt? string
---@field badge proofmark.Badge
---@field reason string
---@field checks? { id: string }[]
---@field flags? { kind: string }[]
---@field files? { path: string, own?: boolean }[]
---@field open? boolean
---@field startedAt? string

---@class proofmark.ReviewItem
---@field kind string
---@field title string
---@field detail? string
---@field path? string
---@field line? integer
---@field args { check?: string, test?: string }

---@class proofmark.Status
---@field root string
---@field title string
---@field summary string
---@field review proofmark.ReviewItem[]
---@field sessions { session: string, name: string }[]
---@field olderTurns? integer
---@field mode string
---@field trusted boolean
---@field hooks 'ok'|'missing'|'never_fired'|'faulty'
---@field hooksAdvice? string
---@field error? string
---@field warnings? string[]
---@field branch proofmark.Receipt
---@field workingTree proofmark.Receipt
---@field turns? proofmark.Receipt[]

---@type table<string, proofmark.Status>
M.by_root = {}

local function announce()
  vim.api.nvim_exec_autocmds('User', { pattern = 'ProofmarkUpdate', modeline = false })
  vim.cmd('redrawstatus!')
end

---@param status proofmark.Status
---@param buf? integer A buffer that is known to be in that workspace.
function M.set(status, buf)
  local changed = not vim.deep_equal(M.by_root[status.root], status)
  M.by_root[status.root] = status
  if buf and vim.api.nvim_buf_is_valid(buf) and vim.b[buf].proofmark_root ~= status.root then
    vim.b[buf].proofmark_root = status.root
    changed = true
  end
  if changed then
    announce()
  end
end

function M.clear()
  M.by_root = {}
  announce()
end

---@param buf integer
---@return proofmark.Status?
function M.of(buf)
  return M.by_root[vim.b[buf].proofmark_root or '']
end

return M
