# Logs what one Elixir process compiles, loads, opens and tests, for observe.go.
#
# It listens through meta tracing, which needs no change to the project's
# formatters and leaves each process free to be traced by the tests themselves.
defmodule ProofmarkObserver do
  @traced [
    {Mix.Compilers.Elixir, :compile},
    {ExUnit.EventManager, :suite_started},
    {ExUnit.EventManager, :test_finished},
    {Code, :require_file},
    {Code, :compile_file},
    {Code, :eval_file},
    {Code, :eval_string},
    {:file, :read_file},
    {:file, :open},
    {:file, :set_cwd}
  ]
  @loaders [:require_file, :compile_file, :eval_file]

  def start(dir) do
    name = "#{System.pid()}-#{System.os_time()}.log"
    state = %{file: Path.join(dir, name), cwd: File.cwd!(), builds: [], seen: %{}, loading: %{}}
    tracer = spawn(fn -> listen(Map.put(state, :log, File.open!(state.file, [:write, :raw]))) end)

    for {module, function} <- @traced, Code.ensure_loaded?(module) do
      spec = if function in @loaders, do: [{:_, [], [{:exception_trace}]}], else: true
      :erlang.trace_pattern({module, function, :_}, spec, [{:meta, tracer}])
    end

    # The first hook to be added is the last to run.
    System.at_exit(fn _status ->
      delivered = :erlang.trace_delivered(:all)
      receive do: ({:trace_delivered, _, ^delivered} -> :ok)
      monitor = Process.monitor(tracer)
      send(tracer, :finish)
      receive do: ({:DOWN, ^monitor, _, _, _} -> :ok)
    end)
  end

  defp listen(state) do
    receive do
      {:trace_ts, pid, :call, {_module, function, args}, _time} when function in @loaders ->
        listen(attempt(state, &loads(&1, pid, args)))

      {:trace_ts, pid, ending, _function, _value, _time} ->
        listen(attempt(state, &ends(&1, pid, ending)))

      {:trace_ts, _pid, :call, {_module, function, args}, _time} ->
        listen(attempt(state, &note(&1, function, args)))

      :finish ->
        state.builds
        |> Enum.uniq()
        |> Enum.reduce(state, fn build, state -> attempt(state, &sources(&1, build)) end)
        |> write(["end"])
    end
  end

  # A call of a shape that is not known reaches nothing, and must not show in the output.
  defp attempt(state, step) do
    step.(state)
  catch
    _kind, _reason -> state
  end

  defp note(state, :set_cwd, [dir]), do: %{state | cwd: absolute(state, dir)}
  defp note(state, :suite_started, _args), do: write(state, ["project", state.cwd])

  defp note(state, :compile, [manifest | _]) do
    build = {absolute(state, manifest), state.cwd}
    write(%{state | builds: [build | state.builds]}, ["project", state.cwd])
  end

  defp note(state, :test_finished, [_manager, test]) do
    status =
      case test.state do
        nil -> "passed"
        {reason, _} when reason in [:skipped, :excluded] -> "skipped"
        _ -> "failed"
      end

    name = "#{test.name} (#{inspect(test.module)})"
    write(state, ["test", absolute(state, test.tags.file), name, status])
  end

  # Configuration files are evaluated as text, under their own names.
  defp note(state, :eval_string, [_text, _binding, options]),
    do: file(state, "loaded", options[:file])

  defp note(state, :read_file, [path | _]), do: file(state, "opened", path)

  defp note(state, :open, [path, modes]) do
    if :write in modes or :append in modes or :ram in modes,
      do: state,
      else: file(state, "opened", path)
  end

  # Each process has a stack of the files that it is loading.
  defp loads(state, pid, [path | rest]) do
    path = Path.expand(path, absolute(state, List.first(rest) || "."))
    loading = Map.update(state.loading, pid, [path], &[path | &1])
    file(%{state | loading: loading}, "loaded", path)
  end

  defp ends(state, pid, ending) do
    [path | outer] = state.loading[pid]
    kind = if ending == :exception_from, do: "raised", else: "finished"
    write(%{state | loading: Map.put(state.loading, pid, outer)}, [kind, path])
  end

  # Mix's manifest lists each source that is compiled, whether in this run or an
  # earlier one. Mix goes by sizes and times, so its digests are held against the disk.
  defp sources(state, {manifest, project}) do
    {_modules, sources} = Mix.Compilers.Elixir.read_manifest(manifest)

    sources
    |> Enum.flat_map(fn {path, entry} -> [{"loaded", path, entry} | resources(entry)] end)
    |> Enum.reduce(state, fn {kind, path, entry}, state ->
      path = Path.expand(path, project)
      write(state, if(current?(path, entry), do: [kind, path], else: ["stale", path, manifest]))
    end)
  end

  # An entry's fields move between versions of Mix, so they are known by their shapes.
  defp resources(entry) do
    for list when is_list(list) <- Tuple.to_list(entry),
        {path, _time, _digest} = resource when is_binary(path) <- list,
        do: {"opened", path, resource}
  end

  defp current?(path, entry) do
    case File.read(path) do
      {:ok, text} ->
        fields = Tuple.to_list(entry)
        :erlang.md5(text) in fields or :crypto.hash(:blake2b, text) in fields

      {:error, _} ->
        true
    end
  end

  defp file(state, _kind, nil), do: state
  defp file(state, kind, path), do: write(state, [kind, absolute(state, path)])
  defp absolute(state, path), do: Path.expand(IO.chardata_to_string(path), state.cwd)

  defp write(%{seen: seen} = state, fields) when is_map_key(seen, fields), do: state

  defp write(state, fields) do
    :file.write(state.log, [Enum.intersperse(fields, 0), 0x1E])
    %{state | seen: Map.put(state.seen, fields, true)}
  end
end

ProofmarkObserver.start(__DIR__)
