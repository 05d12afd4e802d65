package sim

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
)

var errDiskFull = errors.New("no space left on device")

// spoolStorage is the spool directory of a host, as one process sees it.
type spoolStorage struct {
	*process
	host int
}

type spoolPath struct {
	host int
	name string
}

// spoolData is the content of a file. simulation.mutex guards it.
type spoolData struct {
	data  []byte
	owner *process // nil while the file is closed
}

// faultyFile is an open spool file. A crashed process cannot change it.
type faultyFile struct {
	*process
	path    spoolPath
	content *spoolData
}

func (s spoolStorage) CreateTempFile() (spool.File, error) {
	return &faultyFile{process: s.process, content: new(spoolData)}, nil
}

func (s spoolStorage) OpenNamedFile(name string) (spool.NamedFile, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	file := &faultyFile{s.process, spoolPath{s.host, name}, &spoolData{owner: s.process}}
	if s.crashed {
		return nil, errCrashed
	}
	if existing := s.spoolFiles[file.path]; existing != nil && (existing.owner == nil || existing.owner.crashed) {
		file.content.data = s.damageSpool(slices.Clone(existing.data))
		s.events["spool files reopened"]++
	}
	s.spoolFiles[file.path] = file.content
	return file, nil
}

// damageSpool may inject a fault into the content of a closed file.
func (w *simulation) damageSpool(data []byte) []byte {
	selectedFault := pickRandom(w.random, "", "", spoolDamaged, spoolTruncated, spoolMissing, spoolForeign)
	if len(data) == 0 || !slices.Contains(w.enabledFaults, selectedFault) {
		return data
	}
	w.injectedFaults = append(w.injectedFaults, injectedFault{selectedFault, "Spool.Open"})
	switch selectedFault {
	case spoolDamaged:
		data[w.random.IntN(len(data))] ^= 1 << w.random.IntN(8)
		return data
	case spoolTruncated:
		return data[:w.random.IntN(len(data))]
	case spoolForeign:
		return slices.Clone(w.removedSpool)
	default:
		return nil
	}
}

func (f *faultyFile) WriteAt(data []byte, offset int64) (int, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.crashed {
		return 0, errCrashed
	}
	if f.faultsLeft > 0 && slices.Contains(f.enabledFaults, spoolFailure) && f.random.IntN(2*f.odds) == 0 {
		f.faultsLeft--
		f.injectedFaults = append(f.injectedFaults, injectedFault{spoolFailure, "Spool.WriteAt"})
		return 0, errDiskFull
	}
	f.content.data = append(f.content.data, make([]byte, max(int(offset)+len(data)-len(f.content.data), 0))...)
	return copy(f.content.data[offset:], data), nil
}

func (f *faultyFile) ReadAt(buffer []byte, offset int64) (int, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return bytes.NewReader(f.content.data).ReadAt(buffer, offset)
}

func (f *faultyFile) Truncate(size int64) error {
	f.withLock(func() { f.content.data = f.content.data[:size] })
	return nil
}

func (f *faultyFile) Remove() error {
	f.withLock(func() {
		if !f.crashed && f.spoolFiles[f.path] == f.content {
			delete(f.spoolFiles, f.path)
			f.removedSpool = f.content.data
		}
	})
	return nil
}

func (f *faultyFile) Close() error {
	f.withLock(func() { f.content.owner = nil })
	return nil
}

// isExpectedFailure reports whether an injected fault, reused ids or a total purge explain the failure of state's pass.
func (w *simulation) isExpectedFailure(state *model.ImportState) (isExpected bool) {
	w.withLock(func() {
		isExpected = w.idsReused && state.LastErrorCode == errcode.SourceChanged || state.LastErrorCode == errcode.SourceUnrelated && w.legacy.isPurged(state.Kind)
	})
	return isExpected || state.LastErrorCode == errcode.SpoolFailed && strings.Contains(state.LastError, errDiskFull.Error())
}
