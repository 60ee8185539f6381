package bigtable

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// config is what a store's URL says.
type config struct {
	project, instance string
	appProfile        string
	emulator          string
	timeout           time.Duration
	writeRate         int
}

func parseURL(text string) (config, error) {
	cfg := config{timeout: 40 * time.Second, emulator: os.Getenv("BIGTABLE_EMULATOR_HOST")}
	// Not url.Parse: a project such as example.com:name is no valid host.
	path, query, _ := strings.Cut(text, "?")
	path, ok := strings.CutPrefix(path, "bigtable://")
	cfg.project, cfg.instance, _ = strings.Cut(strings.TrimSuffix(path, "/"), "/")
	if !ok || cfg.project == "" || cfg.instance == "" || strings.Contains(cfg.instance, "/") {
		return cfg, errors.New("the form is bigtable://PROJECT/INSTANCE")
	}
	settings, err := url.ParseQuery(query)
	if err != nil {
		return cfg, err
	}
	for name, values := range settings {
		if len(values) > 1 {
			return cfg, fmt.Errorf("%s is given twice", name)
		}
		switch value := values[0]; name {
		case "app_profile":
			cfg.appProfile = value
		case "emulator":
			if cfg.emulator = value; value == "" {
				return cfg, errors.New("emulator needs HOST:PORT")
			}
		case "timeout":
			if cfg.timeout, err = time.ParseDuration(value); err != nil || cfg.timeout < time.Millisecond {
				return cfg, fmt.Errorf("timeout %q is not a duration such as 30s", value)
			}
		case "write_rate":
			if cfg.writeRate, err = strconv.Atoi(value); err != nil || cfg.writeRate < 1 {
				return cfg, fmt.Errorf("write_rate %q is not a positive number of rows a second", value)
			}
		default:
			return cfg, fmt.Errorf("unknown setting %q (settings: app_profile, emulator, timeout, write_rate)", name)
		}
	}
	return cfg, nil
}
