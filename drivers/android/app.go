package android

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

const installLimit = 3 * time.Minute

// app is one launch of an app.
type app struct {
	id, name string
	log      *appLog
}

var packageName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z]\w*(\.\w+)+$`) })

type installArgs struct {
	APK string `json:"apk"`
	on
}

func (d *driver) install(ctx context.Context, a installArgs) (result drivers.Result, err error) {
	apk, err := toolset.Inside(d.host.Root, a.APK)
	if err != nil {
		return result, drivers.Obstructed(err)
	}
	info, err := os.Stat(apk)
	if err != nil || info.IsDir() || filepath.Ext(apk) != ".apk" {
		return result, fmt.Errorf("%s is not an .apk file", a.APK)
	}
	if source := changedSince(d.host.Root, info.ModTime()); source != "" {
		return result,
			drivers.Obstructed(fmt.Errorf("%s is older than %s; build it again (delete it first if the build finds "+
				"nothing to do)", a.APK, source))
	}
	if err := d.attach(ctx, a.Serial); err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, ownLimit{}, true), installLimit,
		fmt.Errorf("it took more than %s", installLimit))
	defer cancel()
	output, err := d.do(ctx, "install", "-r", "-t", apk)
	if err == nil && !strings.Contains(string(output), "Success") {
		err = errors.New(string(output))
	}
	if err != nil {
		return result, fmt.Errorf("cannot install %s: %w", a.APK, err)
	}
	return drivers.Result{Text: fmt.Sprintf("Installed %s on %s", a.APK, d.serial)}, nil
}

type launchArgs struct {
	Package  string `json:"package,omitempty"`
	Activity string `json:"activity,omitempty"`
	URL      string `json:"url,omitempty" jsonschema:"a deep link"`
	on
}

func (d *driver) launch(ctx context.Context, a launchArgs) (result drivers.Result, err error) {
	d.secrets.Scan(a.URL)
	if err := d.attach(ctx, a.Serial); err != nil {
		return result, err
	}
	if a.Package == "" && a.URL != "" && d.app != nil {
		_, err := d.startActivity(ctx, d.app.name, a)
		return drivers.Result{Text: "Opened " + a.URL}, err
	}
	if !packageName().MatchString(a.Package) {
		return result, fmt.Errorf("%q is not a package; give the app's id, such as com.example.shop", a.Package)
	}
	if err := d.checkInstalled(ctx, a.Package); err != nil {
		return result, err
	}
	if _, err := d.shell(ctx, line("am", "force-stop", a.Package)); err != nil {
		return result, err
	}
	if d.app != nil && d.readLog(ctx) == nil {
		result.Errors = d.app.log.takeCrashes()
	}
	d.app, d.refs = nil, nil
	log, err := d.openLog(ctx, a.Package)
	if err != nil {
		return result, err
	}
	// Set before the start, so that a crash in the first moment is seen.
	d.app = &app{id: rand.Text(), name: a.Package, log: log}
	activity, err := d.startActivity(ctx, a.Package, a)
	if err != nil {
		return result, err
	}
	if err := d.checkRunning(ctx); err != nil {
		return result, err
	}
	result.Text, result.Shows = fmt.Sprintf("Launched %s on %s", activity, d.serial), []string{showsLaunch}
	return result, nil
}

// startActivity returns the activity that came up.
func (d *driver) startActivity(ctx context.Context, name string, a launchArgs) (string, error) {
	words := []string{"am", "start", "-W"}
	if a.URL != "" {
		words = append(words, "-a", "android.intent.action.VIEW", "-d", a.URL)
	}
	switch {
	case a.Activity != "":
		words = append(words, "-n", name+"/"+strings.TrimPrefix(a.Activity, name+"/"))
	case a.URL != "":
		words = append(words, "-p", name)
	default:
		launcher := []string{"-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER"}
		found, err := d.shell(ctx,
			line(slices.Concat([]string{"cmd", "package", "resolve-activity", "--brief"}, launcher, []string{name})...))
		if err != nil {
			return "", err
		}
		component := found[strings.LastIndexByte(found, '\n')+1:]
		if !strings.HasPrefix(component, name+"/") {
			return "", fmt.Errorf("%s has no single launcher activity; give activity", name)
		}
		words = slices.Concat(words, launcher, []string{"-n", component})
	}
	// The exit status of am says nothing on older versions.
	output, err := d.shell(ctx, line(words...)+" 2>&1")
	if _, refusal, refused := strings.Cut("\n"+output, "\nError: "); refused {
		err = errors.New(refusal)
	} else if err == nil && !strings.Contains(output, "\nStatus: ") {
		err = errors.New(output)
	}
	if err != nil {
		return "", fmt.Errorf("cannot start %s: %w", name, err)
	}
	if _, rest, ok := strings.Cut(output, "\nActivity: "); ok {
		name, _, _ = strings.Cut(rest, "\n")
	}
	return name, nil
}

// checkInstalled refuses an app that is missing, or older than the workspace's source.
func (d *driver) checkInstalled(ctx context.Context, name string) error {
	paths, err := d.shell(ctx, line("pm", "path", name)+"; true")
	if err != nil {
		return err
	}
	first, _, _ := strings.Cut(paths, "\n")
	apk, ok := strings.CutPrefix(first, "package:")
	if !ok {
		return drivers.Obstructed(fmt.Errorf("%s is not installed on %s; install it with adt_install", name, d.serial))
	}
	// The device's clock may be wrong, so only the age that it gives is used.
	times, err := d.shell(ctx, line("stat", "-c", "%Y", apk)+" && date +%s")
	if err != nil {
		return err
	}
	var installed, now int64
	if _, err := fmt.Sscan(times, &installed, &now); err != nil {
		return fmt.Errorf("cannot tell when %s was installed: the device said %q", name, times)
	}
	const rounding = 1 // second
	if source := changedSince(d.host.Root,
		time.Now().Add(time.Duration(installed-now+rounding)*time.Second)); source != "" {
		return drivers.Obstructed(fmt.Errorf(
			"%s was installed before %s last changed, so it is old code; build and install it again", name, source))
	}
	return nil
}

// changedSince returns an app source file of the workspace that is newer than a moment, or "".
func changedSince(root string, moment time.Time) (source string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return nil
		}
		name := entry.Name()
		if entry.IsDir() {
			inSource := strings.Contains("/"+path, "/src/")
			sourceSet := filepath.Base(filepath.Dir(path)) == "src"
			if name[0] == '.' || name == "node_modules" || !inSource && name == "build" ||
				sourceSet && strings.Contains(strings.ToLower(name), "test") {
				return fs.SkipDir
			}
			return nil
		}
		if kind := filepath.Ext(name); kind == ".kt" || kind == ".java" || name == "AndroidManifest.xml" ||
			kind == ".xml" && strings.Contains("/"+path, "/res/") {
			if info, err := entry.Info(); err == nil && info.ModTime().After(moment) {
				source = path
				return fs.SkipAll
			}
		}
		return nil
	})
	return source
}

// launched checks that there is an app to work on, on a device that is ready.
func (d *driver) launched(ctx context.Context) error {
	if err := d.attach(ctx, ""); err != nil {
		return err
	}
	if d.app == nil {
		return errors.New("no app has been launched; call adt_launch first")
	}
	return nil
}

func (d *driver) checkRunning(ctx context.Context) error {
	output, err := d.shell(ctx, line("pidof", d.app.name)+"; true")
	if err != nil {
		return err
	}
	first, _, _ := strings.Cut(output, " ")
	if _, err := strconv.Atoi(first); err != nil {
		return fmt.Errorf("%s is not running; read adt_logcat, then launch it again", d.app.name)
	}
	d.app.log.pids[first] = true
	return nil
}

func (d *driver) stop(ctx context.Context, _ struct{}) (drivers.Result, error) {
	if err := d.launched(ctx); err != nil {
		return drivers.Result{}, err
	}
	_, err := d.shell(ctx, line("am", "force-stop", d.app.name))
	return drivers.Result{Text: "Stopped " + d.app.name}, err
}
