-- The server's questions, put through vim.ui so that a picker plugin can draw them.
local M = {}

---@class proofmark.Option
---@field label string
---@field note? string
---@field detail? string
---@field picked? boolean

---@class proofmark.Question
---@field kind 'one'|'many'|'text'|'confirm'
---@field title string
---@field detail? string
---@field options? proofmark.Option[]

---Runs the chosen one.
---@param prompt string
---@param choices { label: string, run: fun() }[]
function M.choose(prompt, choices)
  local function label(choice)
    return choice.label
  end
  vim.ui.select(choices, { prompt = prompt, format_item = label }, function(choice)
    if choice then
      choice.run()
    end
  end)
end

---Waits for a callback. Neovim answers a server's request in a coroutine.
---@param start fun(done: fun(value: any))
---@return any
local function await(start)
  local thread = coroutine.running()
  vim.schedule(function()
    vim.cmd('redraw')
    start(vim.schedule_wrap(function(value)
      coroutine.resume(thread, value)
    end))
  end)
  return coroutine.yield()
end

---@param prompt string
---@param labels string[]
---@return integer? place From 1.
local function select(prompt, labels)
  return await(function(done)
    vim.ui.select(labels, { prompt = prompt }, function(_, place)
      done(place)
    end)
  end)
end

---@param option proofmark.Option
---@return string
local function describe(option)
  return option.label .. (option.note and ' (' .. option.note .. ')' or '') .. (option.detail and ': ' .. option.detail or '')
end

---Ticks and unticks until the person is done.
---@param title string
---@param options proofmark.Option[]
---@return table?
local function select_many(title, options)
  while true do
    local labels, picked = { 'Done' }, {}
    for i, option in ipairs(options) do
      table.insert(labels, (option.picked and '[x] ' or '[ ] ') .. describe(option))
      picked[#picked + 1] = option.picked and i - 1 or nil
    end
    local place = select(title, labels)
    if not place or place == 1 then
      return place and { picked = picked }
    end
    options[place - 1].picked = not options[place - 1].picked
  end
end

---@param question proofmark.Question
---@return table? answer None if the person declines.
function M.ask(question)
  local options = question.options or {}
  if question.kind == 'text' then
    local text = await(function(done)
      vim.ui.input({ prompt = ('%s (%s) '):format(question.title, question.detail) }, done)
    end)
    return text and { text = text }
  elseif question.kind == 'confirm' then
    -- A picker's prompt is one line, and what is agreed to must be shown whole.
    local agreed = await(function(done)
      done(vim.fn.confirm(question.title .. '\n\n' .. question.detail, '&' .. options[1].label .. '\n&Cancel', 2))
    end)
    return agreed == 1 and { picked = { 0 } } or nil
  elseif question.kind == 'many' then
    return select_many(question.title, options)
  end
  local place = select(question.title, vim.tbl_map(describe, options))
  return place and { picked = { place - 1 } }
end

return M
