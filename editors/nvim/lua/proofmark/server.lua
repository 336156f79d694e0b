-- The one language server, which serves every workspace.
local draw = require('proofmark.draw')
local options = require('proofmark.options')
local pickers = require('proofmark.pickers')
local review = require('proofmark.review')
local rpc = require('proofmark.rpc')
local status = require('proofmark.status')
local window = require('proofmark.window')

local M = {}

-- The newest client's id. Neovim does not list a client until it has started.
---@type integer?
local newest

---@param client vim.lsp.Client
local function redraw_all(client)
  for buf in pairs(client.attached_buffers) do
    draw.refresh(client, buf)
  end
end

---Agents write to the disk, and a badge for the new text is no use on the old.
---@param client vim.lsp.Client
local function reload_changed(client)
  for buf in pairs(client.attached_buffers) do
    if vim.o.autoread and not vim.bo[buf].modified and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buf)) then
      pcall(vim.api.nvim_command, 'checktime ' .. buf) -- refused in the command-line window
    end
  end
end

---@param client vim.lsp.Client
---@param buf integer
local function refresh(client, buf)
  draw.refresh(client, buf)
  rpc.request(client, 'proofmark/status', { uri = vim.uri_from_bufnr(buf) }, function(_, result)
    if result then
      status.set(result, buf)
    end
  end)
end

---Neovim maps K for any server that has hovers. Ours are too rare to take it from 'keywordprg'.
---@param buf integer
local function release_k(buf)
  if #vim.lsp.get_clients({ bufnr = buf, method = 'textDocument/hover' }) > 1 then
    return
  end
  for _, map in ipairs(vim.api.nvim_buf_get_keymap(buf, 'n')) do
    if map.lhs == 'K' and map.desc == 'vim.lsp.buf.hover()' then
      vim.keymap.del('n', 'K', { buffer = buf })
    end
  end
end

---@param client vim.lsp.Client
local function on_init(client)
  -- We draw the lenses. Neovim ignores refreshes (before 0.12 always, in 0.12 after an edit), which leaves an old badge up.
  client.server_capabilities.codeLensProvider = nil
  if vim.fn.has('nvim-0.11') == 0 then
    -- 0.10 does not merge hovers, and would answer each K with "No information available".
    client.server_capabilities.hoverProvider = nil
  end
  vim.api.nvim_create_autocmd({ 'FocusGained', 'BufEnter' }, {
    group = vim.api.nvim_create_augroup('proofmark.server', {}),
    callback = function(event)
      if client.attached_buffers[event.buf] then
        refresh(client, event.buf)
      end
    end,
  })
end

---@param program string
---@param root string
---@return vim.lsp.ClientConfig
local function config(program, root)
  -- Code actions name these too; ours open a window where the server's would replace the buffer.
  local function show(command)
    require('proofmark.commands').execute(command.command, (command.arguments or {})[1])
  end
  return {
    name = 'proofmark',
    cmd = { program, 'lsp' },
    root_dir = root,
    init_options = { pickers = true },
    capabilities = vim.tbl_deep_extend('force', vim.lsp.protocol.make_client_capabilities(), {
      textDocument = { codeLens = { dynamicRegistration = false } },
      workspace = { codeLens = { refreshSupport = true } },
    }),
    commands = { ['proofmark.showTurn'] = show, ['proofmark.showOutput'] = show, ['proofmark.showGuidance'] = show },
    handlers = {
      ['proofmark/ask'] = function(_, question)
        return pickers.ask(question) or vim.NIL
      end,
      ['proofmark/show'] = function(_, document)
        window.open(document)
      end,
      ['workspace/codeLens/refresh'] = function(_, _, context)
        local client = vim.lsp.get_client_by_id(context.client_id)
        if client then
          redraw_all(client)
        end
        return vim.NIL
      end,
      ['proofmark/didChangeStatus'] = function(_, result, context)
        local client = vim.lsp.get_client_by_id(context.client_id)
        if client then
          status.set(result)
          reload_changed(client)
          review.refresh(result)
          window.refresh(client)
        end
      end,
    },
    on_init = on_init,
    on_attach = function(client, buf)
      release_k(buf)
      refresh(client, buf)
    end,
    -- With no server, nothing would take a Verified away.
    on_exit = vim.schedule_wrap(function(_, _, id)
      local client = M.client()
      if not client or client.id == id then
        draw.clear()
        status.clear()
        window.refresh(nil)
      end
    end),
  }
end

---@return vim.lsp.Client?
function M.client()
  return vim.iter(vim.lsp.get_clients({ name = 'proofmark' })):find(rpc.running)
end

---Attaches a file that lies in a workspace, and starts the server if need be.
---@param buf integer
function M.attach(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  if name == '' or vim.bo[buf].buftype ~= '' or name:find('://', 1, true) or name:find('[/\\]%.git[/\\]') then
    return
  end
  local root = vim.fs.root(buf, { '.git', '.proofmark', '.ironbee' })
  if not root then
    return
  end
  local program, problem = options.program()
  if not program then
    vim.notify_once('Proofmark: ' .. problem, vim.log.levels.WARN)
    return
  end
  newest = vim.lsp.start(config(program, root), {
    bufnr = buf,
    reuse_client = function(client)
      return client.name == 'proofmark' and rpc.running(client)
    end,
  })
end

---The client, once a start that is under way has ended.
---@return vim.lsp.Client?
function M.await()
  vim.wait(30000, function()
    local client = newest and vim.lsp.get_client_by_id(newest)
    return not client or client.initialized or not rpc.running(client)
  end, 10)
  return M.client()
end

function M.restart()
  local client = M.client()
  if client then
    rpc.stop(client)
  end
  vim.wait(30000, function()
    return not M.client()
  end, 10)
  vim.iter(vim.api.nvim_list_bufs()):filter(vim.api.nvim_buf_is_loaded):each(M.attach)
end

return M
