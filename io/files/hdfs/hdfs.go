// Package hdfs makes hdfs:// paths work wherever sheaf takes a path:
//
//	import _ "github.com/sheaf/sheaf/io/files/hdfs"
//
// The part after the slashes is a name node's HOST:PORT, a name service, or
// empty for fs.defaultFS. Each process, and so each worker, finds the rest as
// Hadoop's own client does:
//
//	HADOOP_CONF_DIR, HADOOP_HOME   core-site.xml and hdfs-site.xml
//	HADOOP_USER_NAME               the user, without Kerberos
//	HADOOP_TOKEN_FILE_LOCATION     a delegation token
//	KRB5_CONFIG, KRB5CCNAME        the ticket from kinit
package hdfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strconv"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sheaf/sheaf/internal/vfs"
)

func init() { vfs.Register("hdfs", fileSystem{}) }

type fileSystem struct{}

// Folders get Hadoop's default permissions, as files do from the client.
const folderMode = 0o755

func entry(url string, info fs.FileInfo) vfs.Entry {
	if info.IsDir() {
		return vfs.Entry{File: vfs.File{Path: url}, IsDir: true}
	}
	return vfs.Entry{File: vfs.File{Path: url, Size: info.Size(), Version: strconv.FormatInt(info.ModTime().UnixMilli(), 36)}}
}

// failed makes an error name the whole URL, and keeps Java's stack trace out of it.
func failed(op, url string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if remote, ok := err.(hdfs.Error); ok {
		err = remoteError{remote}
	}
	return &fs.PathError{Op: op, Path: url, Err: err}
}

func (fileSystem) Stat(ctx context.Context, url string) (vfs.Entry, error) {
	client, name, err := connect(ctx, url)
	var info fs.FileInfo
	if err == nil {
		info, err = client.Stat(name)
	}
	if err != nil {
		return vfs.Entry{}, failed("stat", url, err)
	}
	return entry(url, info), nil
}

func (fileSystem) List(ctx context.Context, url string) ([]vfs.Entry, error) {
	client, name, err := connect(ctx, url)
	var children []fs.FileInfo
	if err == nil {
		children, err = client.ReadDir(name)
	}
	entries := make([]vfs.Entry, len(children))
	for i, child := range children {
		entries[i] = entry(vfs.Join(url, child.Name()), child)
	}
	return entries, failed("list", url, err)
}

func (fileSystem) Open(ctx context.Context, file vfs.File, offset, length int64) (io.ReadCloser, error) {
	client, name, err := connect(ctx, file.Path)
	var r *hdfs.FileReader
	if err == nil {
		r, err = client.Open(name)
	}
	if err != nil {
		return nil, failed("open", file.Path, err)
	}
	if now := entry(file.Path, r.Stat()); now.Size != file.Size || now.Version != file.Version {
		err = vfs.ErrChanged
	} else {
		_, err = r.Seek(offset, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return &reader{file: r, rest: io.LimitReader(r, length)}, nil
}

type reader struct {
	file *hdfs.FileReader
	rest io.Reader
}

func (r *reader) Read(p []byte) (int, error) {
	if err := r.file.SetDeadline(time.Now().Add(timeout)); err != nil {
		return 0, err
	}
	return r.rest.Read(p)
}

func (r *reader) Close() error { return r.file.Close() }

func (fileSystem) Rename(ctx context.Context, from, to string) error {
	client, source, err := connect(ctx, from)
	if err != nil {
		return failed("rename", from, err)
	}
	other, target, err := connect(ctx, to)
	if err == nil && other != client {
		err = errors.New("the new path is in another cluster")
	}
	if err == nil {
		err = client.MkdirAll(path.Dir(target), folderMode)
	}
	if err == nil {
		err = client.Rename(source, target)
	}
	return failed("rename", from, err)
}

func (fileSystem) RemoveAll(ctx context.Context, url string) error {
	client, name, err := connect(ctx, url)
	if err == nil {
		err = client.RemoveAll(name)
	}
	return failed("remove", url, err)
}
