package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
	kerberos "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
)

const (
	// timeout is how long a node may stay silent; Hadoop's own is the same.
	timeout     = time.Minute
	dialTimeout = 20 * time.Second
	defaultPort = "8020"
)

// clients holds one client for each cluster, for the life of the process.
var clients = struct {
	sync.Mutex
	byAuthority map[string]*hdfs.Client
}{byAuthority: map[string]*hdfs.Client{}}

// connect returns the client for a URL, and the path within its cluster. As in
// Hadoop, the path is taken literally: % and ? are ordinary characters.
func connect(ctx context.Context, url string) (*hdfs.Client, string, error) {
	if err := ctx.Err(); err != nil {
		return nil, "", err
	}
	authority, name, _ := strings.Cut(strings.TrimPrefix(url, "hdfs://"), "/")
	clients.Lock()
	defer clients.Unlock()
	client, ok := clients.byAuthority[authority]
	if !ok {
		options, err := clientOptions(authority)
		if err != nil {
			return nil, "", err
		}
		if client, err = hdfs.NewClient(options); err != nil {
			return nil, "", err
		}
		clients.byAuthority[authority] = client
	}
	return client, path.Clean("/" + name), nil
}

func clientOptions(authority string) (options hdfs.ClientOptions, err error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return options, fmt.Errorf("reading Hadoop's configuration: %w", err)
	}
	options = hdfs.ClientOptionsFromConf(conf)
	if authority != "" {
		if options.Addresses = conf.NamenodesForNameservice(authority); options.Addresses == nil {
			options.Addresses = []string{authority}
		}
	} else if home := cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"], "hdfs://"); !strings.HasPrefix(home, "hdfs://") || options.Addresses == nil {
		return options, errors.New("no name node is known: write hdfs://HOST:PORT/PATH, or set HADOOP_CONF_DIR to a folder whose core-site.xml has an hdfs:// fs.defaultFS")
	}
	for i, address := range options.Addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			options.Addresses[i] = address + ":" + defaultPort
		}
	}
	dial := (&net.Dialer{Timeout: dialTimeout}).DialContext
	options.NamenodeDialFunc, options.DatanodeDialFunc = dial, dial
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = timeout, timeout
	options.DatanodeRecovery = true
	return options, authenticate(&options)
}

func authenticate(options *hdfs.ClientOptions) (err error) {
	tokenFile := os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	switch {
	case options.KerberosClient != nil && tokenFile != "":
		options.Token, err = hdfs.LoadDelegationTokenFile(tokenFile)
	case options.KerberosClient != nil:
		if options.KerberosClient, err = kerberosClient(); err != nil {
			err = fmt.Errorf("the cluster needs a Kerberos ticket in a file; run kinit: %w", err)
		}
	default:
		if options.User = os.Getenv("HADOOP_USER_NAME"); options.User == "" {
			current, err := user.Current()
			if err != nil {
				return fmt.Errorf("set HADOOP_USER_NAME: %w", err)
			}
			options.User = current.Username
		}
	}
	return err
}

func kerberosClient() (*kerberos.Client, error) {
	conf, err := config.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	cache, err := credentials.LoadCCache(cmp.Or(strings.TrimPrefix(os.Getenv("KRB5CCNAME"), "FILE:"), "/tmp/krb5cc_"+strconv.Itoa(os.Getuid())))
	if err != nil {
		return nil, err
	}
	return kerberos.NewFromCCache(cache, conf)
}

// remoteError is a Java exception, told by its first line.
type remoteError struct{ exception hdfs.Error }

func (e remoteError) Error() string {
	message, _, _ := strings.Cut(e.exception.Message(), "\n")
	return cmp.Or(message, e.exception.Exception())
}
