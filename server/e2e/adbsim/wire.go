//go:build e2e

package adbsim

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
)

const maxPayload = 256 << 10

// link is a connection from the adb server, which carries many streams.
type link struct {
	conn net.Conn
	ctx  context.Context

	mu      sync.Mutex
	streams map[uint32]*stream
	lastID  uint32
	tunnels map[string]string // by `adb reverse`: the device's address to the host's
}

func (l *link) send(command string, local, remote uint32, data []byte) {
	var sum uint32
	for _, b := range data {
		sum += uint32(b)
	}
	code := binary.LittleEndian.Uint32([]byte(command))
	packet, _ := binary.Append(nil, binary.LittleEndian, [6]uint32{code, local, remote, uint32(len(data)), sum, ^code})
	_, _ = l.conn.Write(append(packet, data...))
}

// stream allows one unacknowledged packet in each direction.
type stream struct {
	link          *link
	local, remote uint32
	incoming      chan []byte
	acknowledged  chan struct{}
	rest          []byte
	ctx           context.Context // ends when either side closes
	cancel        context.CancelFunc
}

func (l *link) newStream(remote uint32) *stream {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastID++
	s := &stream{
		link: l, local: l.lastID, remote: remote, incoming: make(chan []byte, 1), acknowledged: make(chan struct{}, 1),
	}
	s.ctx, s.cancel = context.WithCancel(l.ctx)
	l.streams[s.local] = s
	return s
}

func (s *stream) Read(buffer []byte) (int, error) {
	if len(s.rest) == 0 {
		select {
		case s.rest = <-s.incoming:
			s.link.send("OKAY", s.local, s.remote, nil)
		case <-s.ctx.Done():
			select {
			case s.rest = <-s.incoming:
			default:
				return 0, io.EOF
			}
		}
	}
	n := copy(buffer, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}

func (s *stream) Write(data []byte) (int, error) {
	for at := 0; at < len(data); at += maxPayload {
		s.link.send("WRTE", s.local, s.remote, data[at:min(at+maxPayload, len(data))])
		if err := s.awaitOkay(); err != nil {
			return at, err
		}
	}
	return len(data), nil
}

func (s *stream) awaitOkay() error {
	select {
	case <-s.acknowledged:
		return nil
	case <-s.ctx.Done():
		return io.ErrClosedPipe
	}
}

func (s *stream) Close() error {
	s.link.send("CLSE", s.local, s.remote, nil)
	s.cancel()
	return nil
}

// open connects through a reverse tunnel to the host, as a program on the device would.
func (l *link) open(address string) (*stream, error) {
	l.mu.Lock()
	destination := l.tunnels[address]
	l.mu.Unlock()
	if destination == "" {
		return nil, io.ErrClosedPipe
	}
	s := l.newStream(0)
	l.send("OPEN", s.local, 0, []byte(destination+"\x00"))
	return s, s.awaitOkay()
}

// serve answers the adb server until the connection ends.
func (l *link) serve(service func(name string, s *stream)) {
	for {
		var header [6]uint32
		if binary.Read(l.conn, binary.LittleEndian, &header) != nil || header[3] > 1<<20 {
			return
		}
		data := make([]byte, header[3])
		if _, err := io.ReadFull(l.conn, data); err != nil {
			return
		}
		l.mu.Lock()
		s := l.streams[header[2]]
		l.mu.Unlock()
		switch command := string(binary.LittleEndian.AppendUint32(nil, header[0])); {
		case command == "CNXN":
			l.send("CNXN", 0x01000001, maxPayload,
				[]byte("device::ro.product.name=sim;ro.product.model=Simulated;ro.product.device=sim;"+
					"features=shell_v2,cmd"))
		case command == "OPEN":
			s := l.newStream(header[1])
			l.send("OKAY", s.local, s.remote, nil)
			go func() {
				defer s.Close()
				service(strings.TrimRight(string(data), "\x00"), s)
			}()
		case s == nil:
		case command == "WRTE":
			s.incoming <- data
		case command == "OKAY":
			if s.remote == 0 {
				s.remote = header[1]
			}
			s.acknowledged <- struct{}{}
		case command == "CLSE":
			s.cancel()
		}
	}
}

// The kinds of packet in the second version of the shell protocol.
const (
	shellStdout     = 1
	shellStderr     = 2
	shellExit       = 3
	shellCloseStdin = 4
)

type shellWriter struct {
	to   io.Writer
	kind byte
}

func (w shellWriter) Write(data []byte) (int, error) {
	_, err := w.to.Write(append(binary.LittleEndian.AppendUint32([]byte{w.kind}, uint32(len(data))), data...))
	return len(data), err
}

// copyShellInput unpacks standard input until the client closes it.
func copyShellInput(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	for {
		var header [5]byte
		if _, err := io.ReadFull(from, header[:]); err != nil || header[0] == shellCloseStdin {
			return
		}
		_, _ = io.CopyN(to, from, int64(binary.LittleEndian.Uint32(header[1:])))
	}
}
