-- :checkhealth proofmark
local M = {}

---@param status proofmark.Status
local function check_workspace(status)
  vim.health.start(status.root)
  if status.error then
    return vim.health.error(status.error)
  end
  vim.health.info(('%s, in %s mode'):format(status.title, status.mode))
  if status.hooks == 'ok' then
    vim.health.ok("The agent's hooks have fired")
  elseif status.hooks == 'missing' then
    vim.health.warn('No agent has the hooks', 'Run :Proofmark install')
  else
    vim.health.warn('The hooks are not firing', status.hooksAdvice)
  end
  if not status.trusted then
    vim.health.warn('Not trusted, so no check runs by itself', 'Run :Proofmark trust')
  end
  for _, warning in ipairs(status.warnings or {}) do
    vim.health.warn(warning)
  end
end

---The last status that the server sent may be older than a change just made.
---@param client vim.lsp.Client
---@param known proofmark.Status
---@return proofmark.Status
local function current(client, known)
  local fresh
  require('proofmark.rpc').request(client, 'proofmark/status', { uri = vim.uri_from_fname(known.root) }, function(_, result)
    fresh = result or known
  end)
  vim.wait(10000, function()
    return fresh ~= nil
  end, 10)
  return fresh or known
end

function M.check()
  vim.health.start('Proofmark')
  if vim.fn.has('nvim-0.10') == 0 then
    return vim.health.error('Proofmark needs Neovim 0.10 or later')
  end
  local program, problem = require('proofmark.options').program()
  if not program then
    return vim.health.error(problem --[[@as string]])
  end
  local version = vim.system({ program, '--version' }, { text = true }):wait(10000)
  if version.code ~= 0 then
    return vim.health.error(('`%s --version` failed: %s'):format(program, version.stderr), 'Install it again')
  end
  vim.health.ok(('%s (%s)'):format(vim.trim(version.stdout), program))
  local client = require('proofmark.server').client()
  if not client then
    return vim.health.warn('The server is not running', 'Open a file of a git repository, or run :Proofmark restart')
  end
  vim.health.ok('The server is running')
  -- A server that has only just started has sent no status yet.
  vim.wait(10000, function()
    return next(require('proofmark.status').by_root) ~= nil
  end, 10)
  for _, status in vim.spairs(require('proofmark.status').by_root) do
    check_workspace(current(client, status))
  end
end

return M
