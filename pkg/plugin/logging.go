package plugin

import (
	"io"
	"strconv"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
)

// maxVerbosity stops short of the levels at which client-go logs bodies, such as that of a kubeconfig's Secret.
const maxVerbosity = 6

func (a *app) addVerbosityFlag(root *cobra.Command) {
	verbosity := root.PersistentFlags().UintP("v", "v", 0,
		"How much to log. 4 says why a root cause was chosen, 5 adds each step of the simulation, and 6 or more each request.")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		return setVerbosity(int(min(*verbosity, maxVerbosity)), a.status)
	}
}

func setVerbosity(verbosity int, out io.Writer) error {
	// Silent by default, as client-go logs what it also returns as an error.
	logger := logr.Discard()
	if verbosity > 0 {
		logger = textlogger.NewLogger(textlogger.NewConfig(textlogger.Verbosity(verbosity), textlogger.Output(out)))
	}
	klog.SetLogger(logger)
	// Setting any Level sets klog's own, which klog.V checks before it asks the logger.
	return new(klog.Level).Set(strconv.Itoa(verbosity))
}
