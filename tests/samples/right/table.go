package ort

import "github.com/ebitengine/purego"

const APIVersion = 17

type LoggingLevel int32

const (
	LoggingLevelVerbose LoggingLevel = iota
	LoggingLevelInfo
	_
	LoggingLevelError
)

const (
	indexReleaseEnv    = 92
	indexReleaseStatus = 93
	ortEnableAll       = 99
)

type OrtApi struct {
	CreateStatus    uintptr
	GetErrorCode    uintptr
	GetErrorMessage uintptr
	CreateEnv       uintptr
	_               [5]uintptr
	Run             uintptr
}

type loaded struct {
	makeEnv       func(level LoggingLevel, id *byte, out *uintptr) uintptr
	releaseStatus func(uintptr)
}

func load(api *OrtApi, table []uintptr) (f loaded) {
	purego.RegisterFunc(&f.makeEnv, api.CreateEnv)
	purego.RegisterFunc(&f.releaseStatus, table[indexReleaseStatus])
	return f
}
