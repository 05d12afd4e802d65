package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin/auditpage"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/views"
)

// auditPage is the output named by --html. path is empty if the flag is not set.
type auditPage struct {
	path string
	// isStream is set for a pipe or device, which is written to and must not be replaced.
	isStream bool
}

// createAuditPage validates --html, so that an invalid path fails before the verification. It changes no file.
func createAuditPage(cmd *cli.Command) (auditPage, error) {
	if !cmd.IsSet("html") {
		return auditPage{}, nil
	}
	page, err := newAuditPage(cmd.String("html"))
	if err != nil {
		return page, usageErrorf("--html: %w", err)
	}
	return page, nil
}

func newAuditPage(path string) (page auditPage, err error) {
	page.path = path
	switch info, statErr := os.Stat(path); {
	case path == "" || statErr == nil && info.IsDir():
		return page, fmt.Errorf("%q is not the path of a file", path)
	case errors.Is(statErr, os.ErrNotExist):
	case statErr != nil:
		return page, statErr
	case !info.Mode().IsRegular():
		return auditPage{path: path, isStream: true}, nil
	case info.Size() > 0 && !isHTMLFile(path):
		// It may be a filed report, and the only proof of the import.
		return page, fmt.Errorf("it would overwrite %s, which is not an HTML file; specify another path", path)
	default:
		page.path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return page, err
		}
	}
	probe, err := page.newPendingFile()
	if err != nil {
		return page, err
	}
	return page, probe.Cleanup()
}

func isHTMLFile(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer closeAll(file)
	header := make([]byte, 512)
	n, _ := file.Read(header) // An unreadable file is treated as non-HTML.
	return strings.HasPrefix(http.DetectContentType(header[:n]), "text/html")
}

func (p auditPage) newPendingFile() (*renameio.PendingFile, error) {
	return renameio.NewPendingFile(p.path, renameio.WithTempDir(filepath.Dir(p.path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
}

func (p auditPage) writeDocument(document *verify.Document, w *dependencies) error {
	if p.path == "" {
		return nil
	}
	var file views.File
	if text := w.config.Views.Text; text != "" {
		var err error
		file, err = views.Read(strings.NewReader(text), w.getSourceDialect())
		if err != nil {
			return fmt.Errorf("parse views file for --html: %w", err)
		}
	}
	err := p.replaceContent(func(out io.Writer) error {
		buffer := bufio.NewWriter(out)
		return errors.Join(auditpage.Write(buffer, document, file), buffer.Flush())
	})
	if err != nil {
		return fmt.Errorf("write --html %s: %w", p.path, err)
	}
	return nil
}

// replaceContent keeps the previous page unless render succeeds.
func (p auditPage) replaceContent(render func(io.Writer) error) error {
	if p.isStream {
		stream, err := os.OpenFile(p.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(render(stream), stream.Close())
	}
	file, err := p.newPendingFile()
	if err != nil {
		return err
	}
	err = render(file)
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	return errors.Join(err, file.Cleanup())
}
