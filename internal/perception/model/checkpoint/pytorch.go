package checkpoint

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/nlpodyssey/gopickle/types"
)

// These are the two layouts of torch.save. gopickle's own reader for them
// allocates whatever a file claims, so only its unpickler is used.

// indexZip reads an archive with the pickle in data.pkl, and each storage in data/KEY.
func indexZip(file []byte) (map[string]view, error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, errCutShort
	}
	records, root, unpacked := map[string]*zip.File{}, "", uint64(0)
	for _, record := range archive.File {
		unpacked += min(record.UncompressedSize64, sizeLimit+1)
		if unpacked > sizeLimit {
			return nil, errTooLarge
		}
		records[record.Name] = record
		if folder, name := path.Split(record.Name); name == "data.pkl" {
			root = folder
		}
	}
	switch {
	case records[root+"data.pkl"] == nil:
		return nil, errors.New("a zip archive, but not a PyTorch checkpoint: unpack it first")
	case records[root+"constants.pkl"] != nil:
		return nil, errors.New("a TorchScript program: save the model's state_dict() instead")
	}
	if order, err := unpack(records[root+"byteorder"]); err == nil && strings.HasPrefix(string(order), "big") {
		return nil, errors.New("saved on a big-endian machine, which is not supported")
	}

	pickled, err := unpack(records[root+"data.pkl"])
	if err != nil {
		return nil, err
	}
	stored := storages{}
	saved, _, err := unpickle(pickled, stored)
	if err != nil {
		return nil, err
	}
	for key, s := range stored {
		s.bytes, err = unpack(records[root+"data/"+key])
		if err != nil {
			return nil, err
		}
	}
	return stateDict(saved)
}

// unpack reads a record and verifies its checksum.
func unpack(record *zip.File) ([]byte, error) {
	if record == nil {
		return nil, errCutShort
	}
	r, err := record.Open()
	if err != nil {
		return nil, errCutShort
	}
	content, err := io.ReadAll(r)
	if errors.Join(err, r.Close()) != nil {
		return nil, errCutShort
	}
	return content, nil
}

func isLegacy(file []byte) bool {
	const magic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
	return file[0] == 0x80 && bytes.Contains(file[:min(len(file), 32)], []byte(magic))
}

// indexLegacy reads five pickles (magic number, version, system, the saved
// object, storage keys), then each storage after its length in elements.
func indexLegacy(file []byte) (map[string]view, error) {
	var pickles [5]any
	stored := storages{}
	for i := range pickles {
		var err error
		pickles[i], file, err = unpickle(file, stored)
		if err != nil {
			return nil, err
		}
	}
	keys, ok := pickles[4].(*types.List)
	if !ok {
		return nil, errCutShort
	}
	for _, key := range *keys {
		name, _ := key.(string)
		s := stored[name]
		if s == nil || len(file) < 8 || le.Uint64(file) > uint64((len(file)-8)/s.size) {
			return nil, errCutShort
		}
		end := 8 + int(le.Uint64(file))*s.size
		s.bytes, file = file[8:end], file[end:]
	}
	return stateDict(pickles[3])
}

// stateDict returns the tensors of the saved dictionary, or of its "state_dict".
func stateDict(saved any) (map[string]view, error) {
	items := dictionary(saved)
	if inner, ok := items["state_dict"]; ok {
		items = dictionary(inner)
	}
	views := map[string]view{}
	for name, item := range items {
		if v, ok := item.(view); ok {
			views[name] = v
		}
	}
	if len(views) == 0 {
		return nil, errors.New("a PyTorch file without a state dict: save the model's state_dict()")
	}
	return views, nil
}
