package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
)

// templateArgs serves the launcher of a Flex Template, which passes nothing but
// --name=value pairs. It puts the words of the parameter "command" in front.
// Quotes group words as in a shell; nothing is expanded.
func templateArgs(args []string) ([]string, error) {
	const parameter = "--command="
	i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, parameter) })
	if i < 0 || !strings.HasPrefix(args[0], "-") {
		return args, nil
	}
	words, err := shellquote.Split(strings.TrimPrefix(args[i], parameter))
	if err != nil {
		return nil, usagef("--command: %v", err)
	}
	return slices.Concat(words, []string{"--runner=dataflow"}, args[:i], args[i+1:]), nil
}

// checkWaits refuses to start a command of several jobs if it would not wait for
// the first, since the others would then never run.
func checkWaits(cmd *cobra.Command) error {
	flags := beamFlags(cmd)
	for _, name := range []string{"template_location", "async", "execute_async"} {
		if on, err := strconv.ParseBool(flags[name]); flags[name] != "" && (on || err != nil) {
			return usagef("--%s is for one job, and this command runs several in turn", name)
		}
	}
	return nil
}
