-- The words of :Proofmark.
local draw = require('proofmark.draw')
local pickers = require('proofmark.pickers')
local review = require('proofmark.review')
local rpc = require('proofmark.rpc')
local server = require('proofmark.server')
local status = require('proofmark.status')
local window = require('proofmark.window')

local M = {}

local REQUEST_CANCELLED = -32800

---@param message string
---@param level? integer
local function say(message, level)
  vim.notify('Proofmark: ' .. message, level)
end

---The current file, or the current folder from a buffer that is no file.
---@return string
local function here()
  local is_file = vim.bo.buftype == '' and vim.api.nvim_buf_get_name(0) ~= ''
  return is_file and vim.uri_from_bufnr(0) or vim.uri_from_fname(vim.fn.getcwd())
end

---@return vim.lsp.Client?
local function running_client()
  local client = server.await()
  if not client then
    say('the server is not running. Open a file of a git repository, or see :checkhealth proofmark.', vim.log.levels.WARN)
  end
  return client
end

---@param method string
---@param params table
---@param done fun(result: any)
local function ask(method, params, done)
  local client = running_client()
  if client then
    rpc.request(client, method, params, function(err, result)
      if not err then
        done(result)
      elseif err.code ~= REQUEST_CANCELLED then
        say(err.message, vim.log.levels.ERROR)
      end
    end)
  end
end

---@param receipt proofmark.Receipt
---@return string
local function badge_of(receipt)
  local badge = draw.badges[receipt.badge] or draw.badges.unverified
  return badge.symbol .. ' ' .. badge.word
end

---Runs one of the server's commands, and opens the document that it returns.
---@param command string
---@param args? table
function M.execute(command, args)
  args = vim.tbl_extend('keep', args or {}, { uri = here(), line = vim.fn.line('.') - 1, ['return'] = true })
  ask('workspace/executeCommand', { command = command, arguments = { args } }, function(result)
    if type(result) == 'table' and result.language then
      window.open(result)
    end
  end)
end

---Finds the lenses on the cursor's line, or the nearest above it.
---@param done fun(lenses: lsp.CodeLens[])
local function nearest_lenses(done)
  local cursor = vim.fn.line('.') - 1
  ask('textDocument/codeLens', { textDocument = { uri = here() } }, function(lenses)
    local nearest, row = {}, -1
    for _, lens in ipairs(lenses or {}) do
      local line = lens.range.start.line
      if line > row and line <= cursor then
        nearest, row = {}, line
      end
      if line == row then
        table.insert(nearest, lens)
      end
    end
    if #nearest == 0 then
      return say('no badge here: no turn has changed this file.')
    end
    done(nearest)
  end)
end

local function hover()
  local uri = here()
  nearest_lenses(function(lenses)
    ask('textDocument/hover', { textDocument = { uri = uri }, position = lenses[1].range.start }, function(result)
      if result then
        window.open({ title = 'Proofmark', language = 'markdown', text = result.contents.value })
      end
    end)
  end)
end

local function pick_lens()
  nearest_lenses(function(lenses)
    local function title(lens)
      return lens.command.title
    end
    vim.ui.select(lenses, { prompt = 'Proofmark', format_item = title }, function(lens)
      if lens and lens.command.command ~= '' then
        M.execute(lens.command.command, (lens.command.arguments or {})[1] --[[@as table?]])
      end
    end)
  end)
end

---@param turn proofmark.Receipt
---@param session string
---@return string
local function turn_label(turn, session)
  local flagged = vim.iter(turn.flags or {}):any(function(flag)
    return flag.kind ~= 'expectations_changed' and flag.kind ~= 'passes_without_change'
  end)
  local others = #vim.tbl_filter(function(file)
    return not file.own
  end, turn.files or {})
  local label = ('%s · turn %d · %s%s · %s'):format(
    session,
    turn.turn,
    badge_of(turn),
    flagged and ' ⚑' or '',
    turn.prompt or turn.reason
  )
  return label .. (others > 0 and (' (%d of its files not its own)'):format(others) or '')
end

---Lists the turns by session. Those with no change, and older ones, come on request.
---@param with_idle? boolean
local function pick_turn(with_idle)
  local uri = here()
  ask('proofmark/status', { uri = uri }, function(result)
    if #(result.turns or {}) == 0 then
      return say(result.error or ('no turns yet. ' .. (result.hooksAdvice or '')))
    end
    local choices, idle = {}, 0
    local function offer(label, run)
      table.insert(choices, { label = label, run = run })
    end
    for _, session in ipairs(result.sessions) do
      for _, turn in ipairs(result.turns) do
        local worked = turn.open or vim.iter(turn.files or {}):any(function(file)
          return file.own
        end)
        if turn.session == session.session and (worked or with_idle) then
          offer(turn_label(turn, session.name), function()
            M.execute('proofmark.showTurn', { uri = uri, session = turn.session, turn = turn.turn })
          end)
        elseif turn.session == session.session then
          idle = idle + 1
        end
      end
    end
    if idle > 0 then
      offer(('Show turns with no change (%d)'):format(idle), function()
        pick_turn(true)
      end)
    end
    if result.olderTurns then
      offer(('Show older turns (%d)'):format(result.olderTurns), function()
        ask('workspace/executeCommand', { command = 'proofmark.olderTurns', arguments = { { uri = uri } } }, function()
          pick_turn(with_idle)
        end)
      end)
    end
    pickers.choose('Turns', choices)
  end)
end

local function list_review()
  ask('proofmark/status', { uri = here() }, function(result)
    if #result.review == 0 then
      return say(result.error or 'nothing in this branch needs review.')
    end
    review.open(result)
  end)
end

local function accept_failure()
  local uri = here()
  ask('proofmark/status', { uri = uri }, function(result)
    local choices = {}
    for _, item in ipairs(result.review) do
      if item.args.test then
        table.insert(choices, {
          label = review.text(item),
          run = function()
            M.execute('proofmark.addKnown', { uri = uri, check = item.args.check, test = item.args.test })
          end,
        })
      end
    end
    if #choices == 0 then
      return say('no test fails on these files.')
    end
    pickers.choose('Accept which failure as known?', choices)
  end)
end

local function list_failures()
  local client = running_client()
  if not client then
    return
  end
  local failures = vim.diagnostic.get(nil, { namespace = vim.lsp.diagnostic.get_namespace(client.id) })
  if #failures == 0 then
    return say('no failure with a file and line. `:Proofmark output` shows all that a check printed.')
  end
  vim.fn.setqflist({}, ' ', { title = 'Proofmark failures', items = vim.diagnostic.toqflist(failures) })
  vim.cmd('botright copen')
end

local function cancel()
  local client = running_client()
  for id, request in pairs(client and client.requests or {}) do
    if client and request.method == 'workspace/executeCommand' and request.type == 'pending' then
      rpc.cancel(client, id)
    end
  end
end

---@return string[]
local function known_checks()
  local current = status.of(vim.api.nvim_get_current_buf())
  return vim.tbl_map(function(check)
    return check.id
  end, current and current.branch.checks or {})
end

---@class proofmark.Word
---@field run fun(argument?: string)
---@field values? fun(): string[] Completes the argument; without it the word takes none.

---A word for one of the server's commands. The server asks for an argument that is left out.
---@param command string
---@param field? string
---@param values? fun(): string[]
---@return proofmark.Word
local function remote(command, field, values)
  return {
    values = values,
    run = function(argument)
      M.execute('proofmark.' .. command, field and { [field] = argument })
    end,
  }
end

---@type table<string, proofmark.Word>
local words = {
  verify = remote('verify'),
  prove = remote('prove'),
  settings = remote('configure'),
  checks = remote('editChecks'),
  review = { run = list_review },
  accept = { run = accept_failure },
  check = remote('runCheck', 'check', known_checks),
  cycle = remote('runCycle', 'cycle', function()
    return { 'android', 'backend', 'browser', 'node', 'python', 'terminal' }
  end),
  receipt = remote('showTurn'),
  output = remote('showOutput', 'check', known_checks),
  guidance = remote('showGuidance'),
  mode = remote('setMode', 'mode', function()
    return { 'off', 'monitor', 'assist', 'auto', 'enforce' }
  end),
  install = remote('installHooks'),
  trust = remote('trust'),
  next = remote('nextUnexecuted'),
  hover = { run = hover },
  lens = { run = pick_lens },
  turns = {
    run = function()
      pick_turn()
    end,
  },
  failures = { run = list_failures },
  cancel = { run = cancel },
  restart = { run = server.restart },
}

---@return string[]
local function names()
  local list = vim.tbl_keys(words)
  table.sort(list)
  return list
end

---@param args string[]
function M.run(args)
  local name = args[1] or 'receipt'
  local word = words[name]
  if not word then
    say(('no command "%s". Use one of: %s.'):format(name, table.concat(names(), ', ')), vim.log.levels.ERROR)
  elseif #args > (word.values and 2 or 1) then
    say(('%s takes %s argument.'):format(name, word.values and 'one' or 'no'), vim.log.levels.ERROR)
  else
    server.attach(vim.api.nvim_get_current_buf()) -- `nvim +Proofmark` comes before the plugin's own attach
    word.run(args[2])
  end
end

---@param lead string The word being typed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name = line:match('P%w*%s+(%S+)%s')
  local values = not name and names or words[name] and words[name].values
  return vim.tbl_filter(function(value)
    return vim.startswith(value, lead)
  end, values and values() or {})
end

return M
