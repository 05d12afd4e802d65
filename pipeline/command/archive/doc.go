// Package archive implements the commands that update, export and restore the source archive, and the check of
// the control records against its snapshot. db/archive has the file format.
package archive
