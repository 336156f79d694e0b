# frozen_string_literal: true

# Older versions and other implementations cannot report what they compile, so they leave no log.
return unless RUBY_ENGINE == 'ruby' && TracePoint.method_defined?(:eval_script)
# A run that another run started has two copies of this file in RUBYOPT.
return if defined?(ProofmarkObserver)

# Logs what a Ruby process loads and opens, and how its tests end. RUBYOPT loads it into every process of a run.
# It requires no library, since that would fix a gem's version before Bundler can choose one.
module ProofmarkObserver
  # Tests replace File and its methods with fakes, so the real ones are kept.
  EXPAND = File.method(:expand_path)
  NAME = Module.instance_method(:name)
  TEST_FILE = %r{(_test|/test_(?!helper|case)\w+)\.rb\z}.freeze
  # A program may change its folder and its name.
  SCRIPT = begin
    EXPAND.call($PROGRAM_NAME)
  rescue StandardError
    nil # Its folder is gone.
  end
  PID = Process.pid
  # Forks share the log. Each entry is written at once, because they may end without running exit handlers.
  LOG = File.new(File.join(File.dirname(__FILE__), "#{Process.pid}-#{Time.now.nsec}.log"), 'ab')
  @seen = {}
  @required = {}
  @interrupted = {}

  class << self
    def log(*fields)
      LOG.syswrite("#{fields.map { |field| field.to_s.b.delete("\0\x1e") }.join("\0")}\x1e")
    rescue StandardError
      nil # The program may have closed every file. Its run then has no end in the log, and proves nothing.
    end

    def log_file(kind, file)
      key = [kind, EXPAND.call(file)]
      log(*key) unless @seen[key]
      @seen[key] = true
    rescue StandardError
      nil # It is a file descriptor, or no path at all.
    end

    def log_test(file, name, status)
      log('test', file && EXPAND.call(file), name, status)
    end

    # Logs the files that were being required when the program called exit.
    def log_exit(error)
      return unless error.is_a?(SystemExit) && error.success?

      (error.backtrace_locations || []).each do |frame|
        log_file('exited', frame.path) if frame.label == '<top (required)>' && frame.path != $PROGRAM_NAME
      end
    end

    def log_compiled(point)
      file = point.instruction_sequence.path
      @required[file] = true if %i[require require_relative].include?(point.method_id)
      Thread.current[:proofmark_load]&.push(file) if point.method_id == :load
      log_file(point.eval_script ? 'evaluated' : 'loaded', file)
    end

    # An exit or a signal is no fault of the file that it interrupts.
    def fault?(error)
      !error.nil? && !error.is_a?(SystemExit) && !error.is_a?(SignalException)
    end

    # Notes the files that are being required as an error is raised.
    def note_raise(error)
      fault = fault?(error)
      (caller_locations || []).each { |frame| @interrupted[frame.path] = fault if frame.label == '<top (required)>' }
    end

    # A file that rescued the error itself went on to become a loaded feature.
    def log_raised
      files = @interrupted.keys.select { |file| @interrupted[file] && @required[file] }
      (files - $LOADED_FEATURES).each { |file| log_file('raised', file) }
    end

    # Logs the test files whose class has methods, though none is a test and no class inherits them.
    def log_testless(base)
      classes = ObjectSpace.each_object(base.singleton_class).to_a
      (classes - classes.map(&:superclass)).each do |owner|
        next unless owner.public_instance_methods.grep(/\Atest[_:]/).empty?

        (owner.public_instance_methods(false) - %i[setup teardown]).each do |name|
          file, = owner.instance_method(name).source_location
          log_file('collected', file) if TEST_FILE.match?(file)
        end
      end
    end

    # An exit in a test passes through the runner, which may still print a summary with no failures.
    def log_run(runner)
      log('begin', runner)
      yield.tap { log('end', runner) }
    end

    def hook(owner)
      case NAME.bind(owner).call
      when 'RSpec::Core::Runner' then owner.prepend(RSpecRun)
      when 'RSpec::Core::Reporter' then owner.prepend(RSpecResults)
      when 'Minitest' then owner.singleton_class.prepend(MinitestRun)
      when 'Minitest::CompositeReporter' then owner.prepend(MinitestResults)
      when 'Test::Unit::AutoRunner' then owner.prepend(TestUnitRun)
      when 'Test::Unit::TestCase' then owner.prepend(TestUnitResults)
      end
    end
  end

  # Wraps the methods of Ruby that open and load files.
  module Calls
    module_function

    # The method is replaced in place: with a prepended module, a test's stub of it would recurse for ever.
    def replace(owner, name, wrapper)
      original = owner.instance_method(name)
      hidden = owner.private_method_defined?(name)
      owner.send(:alias_method, name, name) # This keeps Ruby from warning of the redefinition.
      owner.send(:define_method, name, &send(wrapper, original))
      owner.send(:ruby2_keywords, name) if owner.respond_to?(:ruby2_keywords, true)
      owner.send(:private, name) if hidden
    end

    def loader(original)
      proc { |*args| Calls.log_load { original.bind(self).call(*args) } }
    end

    def opener(original)
      proc do |*args, &block|
        ProofmarkObserver.log_file('opened', args[0]) unless args[1].is_a?(String) && args[1].start_with?('w', 'a')
        original.bind(self).call(*args, &block)
      end
    end

    # Logs how a call of `load` ends, since that leaves no loaded feature to tell by.
    def log_load
      outer = Thread.current[:proofmark_load]
      compiled = Thread.current[:proofmark_load] = []
      yield.tap { ProofmarkObserver.log_file('finished', compiled[0]) }
    rescue Exception => e # rubocop:disable Lint/RescueException
      failed = ProofmarkObserver.fault?(e) && !$LOADED_FEATURES.include?(compiled[0])
      ProofmarkObserver.log_file('raised', compiled[0]) if failed
      raise
    ensure
      Thread.current[:proofmark_load] = outer
    end
  end

  # Wraps a run of RSpec, with the loading of its files.
  module RSpecRun
    def run(*)
      ProofmarkObserver.log_run('rspec') { super }
    end
  end

  # Logs each example under its spec file, and under the file of shared examples that it may come from.
  module RSpecResults
    def start(*)
      ProofmarkObserver.log('dry', 'rspec') if ::RSpec.configuration.dry_run?
      ::RSpec.configuration.loaded_spec_files.each { |file| ProofmarkObserver.log_file('collected', file) }
      super
    end

    def example_finished(example)
      status = example.execution_result.status
      status = :skipped if status == :pending
      ProofmarkObserver.log_test(example.metadata[:rerun_file_path], example.full_description, status)
      ProofmarkObserver.log_file('tested', example.metadata[:absolute_file_path]) unless status == :skipped
      super
    end
  end

  # Wraps a run of Minitest. That starts as the process exits, even if an exit cut the loading of the tests short.
  module MinitestRun
    def run(*)
      ProofmarkObserver.log_exit($!)
      ProofmarkObserver.log_testless(::Minitest::Runnable)
      ProofmarkObserver.log_run('minitest') { super }
    end
  end

  # Logs each test. Those of Rails's parallel workers are reported here too.
  module MinitestResults
    def record(result)
      if result.respond_to?(:source_location)
        status = result.passed? ? :passed : :failed
        status = :skipped if result.skipped?
        ProofmarkObserver.log_test(Array(result.source_location)[0], "#{result.klass}##{result.name}", status)
      end
      super
    end
  end

  # Wraps a run of test-unit.
  module TestUnitRun
    def run(*)
      ProofmarkObserver.log_run('test-unit') { super }.tap { ProofmarkObserver.log_testless(::Test::Unit::TestCase) }
    end
  end

  # Logs each test of test-unit, which says how one ended only by adding to the faults of the run.
  module TestUnitResults
    def run(result, *)
      faults = (result.respond_to?(:faults) ? result : result.result).faults
      before = faults.size
      super.tap do
        kinds = faults.drop(before).map(&:label)
        status = (kinds & %w[Omission Pending]).empty? ? :passed : :skipped
        status = :failed unless (kinds & %w[Failure Error]).empty?
        place = self.class.instance_method(method_name).source_location if respond_to?(method_name)
        ProofmarkObserver.log_test(Array(place)[0], name, status)
      end
    end
  end

  %i[read binread readlines foreach].each { |name| Calls.replace(IO.singleton_class, name, :opener) }
  Calls.replace(File, :initialize, :opener)
  [Kernel, Kernel.singleton_class].each { |owner| Calls.replace(owner, :load, :loader) }
  TracePoint.new(:end) { |point| hook(point.self) }.enable
  TracePoint.new(:script_compiled) { |point| log_compiled(point) }.enable
  TracePoint.new(:raise) { |point| note_raise(point.raised_exception) }.enable
  log('version', RUBY_VERSION)
  at_exit { log_raised }
  at_exit { log_exit($!) }
  at_exit { log_file('raised', SCRIPT) if fault?($!) && Process.pid == PID }
end
