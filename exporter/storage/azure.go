package storage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob/azureblob"
)

func checkAzure(at address) error {
	return at.checkBucket("container", []string{"storage_account", "domain", "protocol"}, "localemu", "cdn")
}

// azureService takes the account from the URI if it has a key, and else from the environment.
func azureService(at address) azureblob.ServiceURLOptions {
	if at.password != "" {
		return azureblob.ServiceURLOptions{AccountName: at.user}
	}
	service := *azureblob.NewDefaultServiceURLOptions()
	service.AccountName = cmp.Or(at.user, service.AccountName)
	return service
}

func azureHost(at address) string {
	service := azureService(at)
	domain := cmp.Or(at.options.Get("domain"), service.StorageDomain, "blob.core.windows.net")
	if at.on("localemu") || at.on("cdn") {
		return (&url.URL{Host: domain}).Hostname()
	}
	return cmp.Or(at.options.Get("storage_account"), service.AccountName) + "." + domain
}

func openAzure(ctx context.Context, t Targets, at address) (destination, error) {
	client := t.httpClient()
	options := azcore.ClientOptions{
		Transport: client,
		Retry:     policy.RetryOptions{MaxRetries: requestAttempts - 1, RetryDelay: requestBackoff / 4, MaxRetryDelay: requestBackoff},
	}
	opener := azureblob.URLOpener{
		ServiceURLOptions: azureService(at),
		MakeClient: func(service azureblob.ServiceURL, name azureblob.ContainerName) (*container.Client, error) {
			return azureClient(at, string(service), string(name), &container.ClientOptions{ClientOptions: options})
		},
	}
	query := maps.Clone(at.options)
	query.Del("prefix")
	objects, err := opener.OpenBucketURL(ctx, &url.URL{Host: at.url.Host, RawQuery: query.Encode()})
	if err != nil {
		return nil, badURI("%v", err)
	}
	return newBucket(objects, at, client, azureStatus), nil
}

// azureClient picks credentials in gocloud's order, after those in the URI.
func azureClient(at address, service, name string, options *container.ClientOptions) (*container.Client, error) {
	where, err := url.JoinPath(service, name)
	if err != nil {
		return nil, withoutURL(err)
	}
	connection := cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING"))
	switch key := cmp.Or(at.password, os.Getenv("AZURE_STORAGE_KEY")); {
	case key != "":
		shared, err := container.NewSharedKeyCredential(cmp.Or(at.options.Get("storage_account"), azureService(at).AccountName), key)
		if err != nil {
			return nil, err
		}
		return container.NewClientWithSharedKeyCredential(where, shared, options)
	case os.Getenv("AZURE_STORAGE_SAS_TOKEN") != "":
		return container.NewClientWithNoCredential(where, options) // the token is in the service's URL
	case connection != "":
		return container.NewClientFromConnectionString(connection, name, options)
	}
	identity, err := azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: options.ClientOptions})
	if err != nil {
		return nil, err
	}
	return container.NewClient(where, identity, options)
}

func azureStatus(err error) int {
	if answer, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return answer.StatusCode
	}
	return 0
}
