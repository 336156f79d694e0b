package backend

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

type grpcArgs struct {
	URL         string            `json:"url,omitempty" jsonschema:"host:port, or https://host for TLS; default: the app"`
	Method      string            `json:"method,omitempty" jsonschema:"package.Service/Method"`
	Send        []json.RawMessage `json:"send,omitempty" jsonschema:"request messages as JSON"`
	Receive     int               `json:"receive,omitempty" jsonschema:"leave a stream after this many messages"`
	Headers     map[string]string `json:"headers,omitempty"`
	Protos      []string          `json:"protos,omitempty" jsonschema:".proto files, in place of reflection"`
	ImportPaths []string          `json:"importPaths,omitempty"`
	connection
	Expect struct {
		Status string `json:"status,omitempty" jsonschema:"such as NOT_FOUND"`
		expectation
	} `json:"expect,omitzero"`
	saving
}

func (d *driver) grpc(ctx context.Context, a grpcArgs) (result drivers.Result, err error) {
	conn, err := d.grpcClient(ctx, a)
	if err != nil {
		return result, err
	}
	defer conn.Close()
	ctx, cancel, err := a.Bound(ctx)
	if err != nil {
		return result, err
	}
	defer cancel()
	ctx = metadata.NewOutgoingContext(ctx, metadata.New(a.Headers))

	var known *schema
	if len(a.Protos) > 0 {
		known, err = compile(ctx, d.host.Root, a.Protos, a.ImportPaths)
	} else if known, err = discover(ctx, conn); err != nil {
		err = grpcFailure(ctx, "cannot ask "+conn.Target()[len(passthrough):]+" for its services", err)
	}
	if err != nil {
		return result, err
	}
	if a.Method == "" {
		return drivers.Result{Text: toolset.Count(len(known.methods), "method") + "\n" + known.list()}, nil
	}
	method, err := known.find(a.Method)
	if err != nil {
		return result, err
	}
	types := dynamicpb.NewTypes(known.files)
	requests, err := decodeRequests(method, types, a.Send)
	if err != nil {
		return result, err
	}
	got, ending, err := invoke(ctx, conn, method, types, requests, a.Receive)
	if err != nil {
		return result, grpcFailure(ctx,
			fmt.Sprintf("%s got no whole answer (%s so far)", a.Method, toolset.Count(len(got.list), "message")), err)
	}
	result, err = d.judgeGRPC(a, method, got, ending)
	result.Server = "grpc://" + conn.Target()[len(passthrough):]
	return result, err
}

// passthrough keeps gRPC from reading a host's name as one of its own schemes.
const passthrough = "passthrough:///"

func (d *driver) grpcClient(ctx context.Context, a grpcArgs) (*grpc.ClientConn, error) {
	address := cmp.Or(a.URL, "/")
	if !strings.Contains(address, "/") {
		address = "grpc://" + address
	}
	location, err := d.locate(ctx, address, a.App, "grpc", "grpcs", "http", "https")
	if err != nil {
		return nil, err
	}
	security, port := insecure.NewCredentials(), "80"
	if strings.HasSuffix(location.Scheme, "s") {
		security, port = credentials.NewTLS(a.tls()), "443"
	}
	return grpc.NewClient(passthrough+net.JoinHostPort(location.Hostname(), cmp.Or(location.Port(), port)),
		grpc.WithTransportCredentials(security), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswer)))
}

func grpcFailure(ctx context.Context, what string, err error) error {
	switch status.Code(err) {
	case codes.DeadlineExceeded:
		<-ctx.Done() // gRPC may notice the deadline a moment before the context does.
	case codes.Unavailable:
		err = fmt.Errorf("%s; start the server, or check its address and whether it uses TLS",
			status.Convert(err).Message())
	case codes.Unimplemented:
		err = errors.New("the server has no reflection; give its .proto files as protos")
	}
	return unanswered(ctx, what, err)
}

func decodeRequests(
	method protoreflect.MethodDescriptor, types *dynamicpb.Types, send []json.RawMessage,
) ([]proto.Message, error) {
	if !method.IsStreamingClient() {
		if len(send) > 1 {
			return nil, fmt.Errorf("%s takes one message, not %d", method.Name(), len(send))
		} else if len(send) == 0 {
			send = []json.RawMessage{[]byte("{}")}
		}
	}
	requests := make([]proto.Message, len(send))
	for i, raw := range send {
		requests[i] = dynamicpb.NewMessage(method.Input())
		if err := (protojson.UnmarshalOptions{Resolver: types}).Unmarshal([]byte(payload(raw)),
			requests[i]); err != nil {
			return nil, fmt.Errorf("message %d is not a %s: %w", i+1, shape(method.Input()), err)
		}
	}
	return requests, nil
}

// invoke makes a call of any streaming kind. It returns the server's messages
// and status, or an error if the server gave no status.
func invoke(ctx context.Context, conn *grpc.ClientConn, method protoreflect.MethodDescriptor, types *dynamicpb.Types,
	requests []proto.Message, enough int,
) (got items, ending *status.Status, err error) {
	// The server is not told the deadline, so a DEADLINE_EXCEEDED is always its own.
	call, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer leave()
	defer context.AfterFunc(ctx, leave)()
	stream, err := conn.NewStream(call, &grpc.StreamDesc{
		ClientStreams: method.IsStreamingClient(), ServerStreams: method.IsStreamingServer(),
	}, "/"+route(method))
	if err != nil {
		return got, nil, err
	}
	// Sending runs beside receiving, or both sides of a stream could fill up and wait.
	go func() {
		for _, request := range requests {
			if stream.SendMsg(request) != nil {
				return // RecvMsg gives the reason.
			}
		}
		_ = stream.CloseSend()
	}()
	for enough <= 0 || len(got.list) < enough {
		message := dynamicpb.NewMessage(method.Output())
		if err := stream.RecvMsg(message); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			// A status that our own client made up is not the server's answer.
			header, _ := stream.Header()
			tooLarge := status.Code(err) == codes.ResourceExhausted &&
				strings.Contains(err.Error(), fmt.Sprint("vs. ", maxAnswer))
			if ctx.Err() != nil || tooLarge || header == nil && len(stream.Trailer()) == 0 {
				return got, nil, err
			}
			return got, status.Convert(err), nil
		}
		encoded, err := protojson.MarshalOptions{Resolver: types, EmitDefaultValues: true}.Marshal(message)
		if err != nil {
			return got, nil, err
		}
		var compact bytes.Buffer // protojson varies its spacing on purpose.
		if err := json.Compact(&compact, encoded); err != nil {
			return got, nil, err
		}
		if !got.add(compact.String()) {
			return got, nil,
				fmt.Errorf("the stream passed the limit of %d messages or %d MiB; set receive to leave it early",
					maxItems, maxAnswer>>20)
		}
	}
	return got, status.New(codes.OK, ""), nil
}

func (d *driver) judgeGRPC(
	a grpcArgs, method protoreflect.MethodDescriptor, got items, ending *status.Status,
) (drivers.Result, error) {
	name := code.Code(ending.Code()).String()
	summary := route(method) + " answered " + name
	if ending.Message() != "" {
		summary += ": " + toolset.Clip(ending.Message(), 500)
	}
	result := drivers.Result{
		Text:        strings.TrimSpace(summary + "\n" + got.text()),
		Shows:       []string{showsCall},
		Expectation: a.Expect.Status != "" || a.Expect.given(),
	}
	document := got.text()
	if method.IsStreamingServer() {
		document = got.array()
	}
	unmet := append(a.Expect.unmet(got.text()+"\n"+ending.Message(), document), d.save(a.saving, document)...)

	plain := strings.NewReplacer("_", "")
	expected := strings.EqualFold(plain.Replace(a.Expect.Status), plain.Replace(name))
	if a.Expect.Status != "" && !expected {
		unmet = append(unmet, fmt.Sprintf("expected status %s, but it is %s", a.Expect.Status, name))
	}
	switch ending.Code() {
	case codes.Unknown, codes.Internal, codes.DataLoss, codes.Unavailable, codes.DeadlineExceeded: // HTTP's 5xx
		result.Errors = []protocol.ObservedError{{Text: summary, Keys: []string{name, ending.Code().String()}}}
	case codes.Unimplemented:
		if !expected {
			unmet = append(unmet, "the server does not have this method")
		}
	}
	return conclude(result, unmet)
}
